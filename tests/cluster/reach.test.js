// What pods and status get when the API server and the replicas do not reach each other.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import * as site from '../registry/site.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { imageOf, object, workload } from './harness/objects.js';
import { bundleOf, MIRROR, Policies, trusting } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { FaultyProxy } from './harness/proxy.js';

const policies = Policies.shared(1);
const { world } = policies;

test('while the API server cannot reach the webhook, a policy is stalled with that cause and restarts nothing', async (t) => {
  await policies.populate('walled', [workload('Deployment', 'walled/web')]);
  await policies.enforce('walled', { restart: true }, { ...MIRROR, policy: 'rollout: {soak: 0s}' });
  const before = await world.rollouts('walled/web');
  const started = performance.now();
  policies.replicas.setWalledOff(true);
  const { message, conditions } = await policies.status('walled', 'WebhookUnreachable');
  t.diagnostic(`said after ${Math.round((performance.now() - started) / 1000)} s`);
  assert.match(message, /^the API server cannot reach the webhook: .*(reset|EOF)/);
  assert.equal(conditions[0].status, 'False');
  const edit = () =>
    world.configure('walled', { 'image-mirrors': 'registry.example: next.example', policy: 'rollout: {soak: 0s}' });
  await policies.revise('walled', edit, 'WebhookUnreachable');
  await sleep(3000);
  assert.equal(await world.rollouts('walled/web'), before);

  policies.replicas.setWalledOff(false);
  await policies.status('walled', 'RolledOut');
  await world.podsRun('walled/web', 'next.example/starter:2.25.3');
});

async function exhaustQuota(t, resource) {
  const path = `/api/v1/namespaces/${SYSTEM}/resourcequotas`;
  const hard = { [resource]: '0' };
  await world.plane.call('POST', path, { metadata: { name: 'none' }, spec: { hard } });
  await world.plane.call('PATCH', `${path}/none/status`, { status: { hard, used: hard } });
  t.after(() => world.plane.call('DELETE', `${path}/none`));
}

async function systemPodsAreRefused(why, prepare) {
  const pod = object('Pod', 'other', { spec: (await policies.admit('default')).spec });
  await eventually(async () => {
    await prepare?.();
    await assert.rejects(world.plane.call('POST', `/api/v1/namespaces/${SYSTEM}/pods?dryRun=All`, pod), why);
  });
}

test('a rule that refuses every pod of the system namespace does not hide that the webhook is reached', async (t) => {
  await exhaustQuota(t, 'pods');
  await systemPodsAreRefused(/exceeded quota/);
  await policies.enforce('ruled');
});

test('nor does the lack of a default ServiceAccount there', async (t) => {
  await exhaustQuota(t, 'count/serviceaccounts');
  const account = `/api/v1/namespaces/${SYSTEM}/serviceaccounts/default`;
  await systemPodsAreRefused(/looking up service account/, () => world.plane.request('DELETE', account));
  await policies.enforce('accountless');
});

test('every pod can start while one replica is cut off through two rotations, and that replica is not ready', async (t) => {
  const proxy = await FaultyProxy.start(world.plane);
  t.after(() => proxy.stop());
  const standby = await policies.replicas.add({ server: proxy.url });
  t.after(() => policies.replicas.remove(standby, 'kill'));
  await policies.enforce('stale', { trust: trusting(makeAuthority('First')) });
  const first = bundleOf(await policies.admit('stale'));
  proxy.intercept = () => true;
  proxy.stallWatches();
  for (const name of ['Second', 'Third'])
    await policies.revise('stale', () => policies.put('stale', { trust: trusting(makeAuthority(name)) }));
  await world.gone('ConfigMap', `stale/${first}`);

  const reviewed = async () =>
    (await standby.metrics())['fitout_admission_reviews_total{policy="stale",result="fault"}'];
  for (let round = 0; !((await reviewed()) > 0); round++) {
    policies.replicas.dropConnections();
    await Promise.all(Array.from({ length: 20 }, (_, index) => policies.create(`stale/web-${round}-${index}`)));
  }
  for (const pod of await policies.pods('stale'))
    if (bundleOf(pod)) assert.ok(await world.get('ConfigMap', `stale/${bundleOf(pod)}`), pod.metadata.name);
  assert.equal((await standby.probe('/readyz')).status, 503);

  proxy.intercept = () => false;
  proxy.cutWatches();
  await eventually(async () => (await standby.probe('/readyz')).status === 200);
});

function issue(authority, folder) {
  const issuer = ['-CA', `${authority}.crt`, '-CAkey', `${authority}.key`, '-addext', 'basicConstraints=CA:FALSE'];
  const { cert, key } = site.makeCertificate('serving', '-addext', 'subjectAltName=IP:127.0.0.1', ...issuer);
  return (ca) => {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca }))
      writeFileSync(join(folder, name), text);
  };
}

test('under --tls-dir no pod is refused, whichever replica gets a new CA first', async (t) => {
  await policies.replicas.stop();
  await policies.restartReplicas(0);
  t.after(() => policies.restartReplicas());
  const folders = ['leader', 'standby'].map((name) => join(world.plane.dir, name));
  const renewals = ['first', 'second', 'third'].map((name) => {
    const { cert } = site.makeCertificate(name, '-addext', 'keyUsage=keyCertSign');
    return folders.map((folder) => issue(name, folder).bind(null, cert));
  });
  for (const [at, folder] of folders.entries()) {
    renewals[0][at]();
    await policies.replicas.add({ args: [`--tls-dir=${folder}`] });
    await eventually(() => policies.replicas.leader());
  }
  await policies.enforce('given', { failurePolicy: 'Fail' });
  const pod = object('Pod', 'given/web', {
    spec: { containers: [{ name: 'app', image: 'registry.example/starter:1' }] },
  });
  const results = new Set();
  for (const renew of [...renewals[1], ...renewals[2].toReversed()]) {
    renew();
    for (const end = Date.now() + 12_000; Date.now() < end;) {
      await sleep(200);
      // Only a new connection checks the certificate.
      policies.replicas.dropConnections();
      await sleep(100);
      results.add(
        await world.plane.call('POST', '/api/v1/namespaces/given/pods?dryRun=All', pod).then(imageOf, String),
      );
    }
  }
  assert.deepEqual(
    [...results].filter((it) => /x509|tls/.test(it)),
    [],
  );
  assert.ok(results.has('mirror.example/starter:1'));
});
