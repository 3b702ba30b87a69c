// fitout-admission in the path of every pod: what it selects, what it survives, and what it leaves behind.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { object, workload } from './harness/objects.js';
import { MIRROR, Policies } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { laterWebhook, refuseConfigMaps } from './harness/webhooks.js';

// The certificate is renewed every ten seconds, all through these tests.
const policies = Policies.shared(2, ['--certificate-lifetime=30s']);
const { world } = policies;
const TRUST = { sources: [{ inline: makeAuthority('Corp').certificate }], privateOnly: true };
const [OLD, NEW] = ['registry.example/starter:1', 'mirror.example/starter:1'];
const imageOf = (pod) => pod.spec.containers[0].image;

test('the system namespace is never selected, kube-* only by name, and a pod can opt out', async () => {
  await policies.enforce('all', { namespaceSelector: {} });
  const skip = { 'fitout.dev/skip': 'true' };
  for (const [namespace, metadata] of [
    [SYSTEM],
    ['kube-public'],
    ['all', { labels: skip }],
    ['all', { annotations: skip }],
  ])
    assert.equal(imageOf(await policies.admit(namespace, {}, metadata)), OLD, namespace);
  const namespaceSelector = {
    matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: ['kube-public', SYSTEM] }],
  };
  await policies.put('all', { namespaceSelector });
  await eventually(async () => imageOf(await policies.admit('kube-public')) === NEW);
  assert.equal(imageOf(await policies.admit(SYSTEM)), OLD);
});

test('a sidecar that a later webhook injects is fitted, and so is an ephemeral container', async (t) => {
  await policies.enforce('mesh', { trust: { ...TRUST, clients: ['openssl'] } });
  const sidecar = { name: 'proxy', image: 'registry.example/proxy:1' };
  await laterWebhook(t, world, 'mesh', () => [{ op: 'add', path: '/spec/containers/-', value: sidecar }]);
  await eventually(async () => (await policies.admit('mesh')).spec.containers.length === 2);
  await world.put(object('Pod', 'mesh/web', { spec: { containers: [{ name: 'app', image: OLD }] } }));
  await world.plane.kubectl(['debug', 'web', '-n', 'mesh', '--profile=general', '--image=registry.example/shell:1']);
  const { metadata, spec } = await world.get('Pod', 'mesh/web');
  const fitted = [...spec.containers, ...spec.ephemeralContainers].map(({ image, env, volumeMounts }) => [
    image,
    env.map(({ name }) => name),
    volumeMounts.filter(({ name }) => name === 'fitout-ca-bundle').length,
  ]);
  assert.deepEqual(
    fitted,
    ['starter', 'proxy', 'shell'].map((name) => [`mirror.example/${name}:1`, ['SSL_CERT_FILE'], 1]),
  );
  assert.deepEqual(JSON.parse(metadata.annotations['fitout.dev/fitted']).images.app, [OLD, NEW]);
});

test('a fault or a refused registry is a warning, and the pod is admitted', async () => {
  await policies.enforce('warn', { trust: TRUST }, { ...MIRROR, policy: 'allowedRegistries: [mirror.example]' });
  const create = (...args) => world.plane.kubectl(['run', '-n', 'warn', '--warnings-as-errors', ...args]);
  await assert.rejects(
    create('other', '--image=other.example/a:1'),
    /PodPolicy warn: `other.example\/a:1` is not from an allowed/,
  );
  await assert.rejects(
    create('faulty', `--image=${OLD}`, '--annotations=fitout.dev/trust=no'),
    /the pod is not fitted: `fitout.dev\/trust`/,
  );
  assert.deepEqual((await policies.pods('warn')).map(imageOf), [OLD, 'other.example/a:1']);
  await policies.status('warn', 'RolledOut', ({ unfittedPods }) => unfittedPods === 1);
  const metrics = await Promise.all(policies.replicas.all.map((replica) => replica.metrics()));
  const sum = (name) => metrics.reduce((total, samples) => total + (samples[name] ?? 0), 0);
  assert.equal(sum('fitout_admission_reviews_total{policy="warn",result="fault"}'), 1);
  await eventually(
    async () =>
      (await (await policies.replicas.leader()).metrics())['fitout_policy_unfitted_pods{policy="warn"}'] === 1,
  );
});

test('after a broken edit pods keep getting the last good revision, from new replicas too', async () => {
  await policies.enforce('typo');
  await world.configure('typo', { 'image-mirror': 'registry.example: other.example' });
  const { message } = await policies.status('typo', 'ConfigKeyUnknown');
  assert.match(message, /^ConfigMap fitout-system\/typo-config: the configuration has no key `image-mirror`/);
  for (const replica of policies.replicas.all.slice()) {
    await policies.replicas.add();
    await policies.replicas.remove(replica);
  }
  assert.equal(imageOf(await policies.admit('typo')), NEW);
});

test('an override that would replace several tags makes no revision, and one that matches nothing is listed', async () => {
  await policies.enforce('tags');
  for (const tag of ['13', '16'])
    await world.put(
      object('Pod', `tags/db-${tag}`, { spec: { containers: [{ name: 'db', image: `postgres:${tag}` }] } }),
    );
  await policies.status('tags', 'RolledOut', ({ workloads }) => workloads.current === 2);
  await world.configure('tags', { 'image-overrides': 'postgres: postgres:16.4' });
  await policies.status('tags', 'ImageOverrideAmbiguous');
  await world.configure('tags', { 'image-overrides': 'postgres:16: postgres:16.4\nredis: redis:7' });
  const { unusedOverrides, outdated } = await policies.status(
    'tags',
    'RolledOut',
    ({ workloads }) => workloads.left === 1,
  );
  assert.deepEqual([unusedOverrides, outdated.map(({ id }) => id)], [['redis'], ['/Pod/tags/db-16']]);
});

test('every kind of workload is restarted, but not one that an operator controls, and none during a pause', async () => {
  await policies.namespace('kinds');
  await world.put(object('ConfigMap', 'kinds/owner'));
  const { uid } = (await world.get('ConfigMap', 'kinds/owner')).metadata;
  const owned = workload('Deployment', 'kinds/owned');
  owned.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid, controller: true }];
  await world.put(owned, workload('Deployment', 'kinds/web'), workload('StatefulSet', 'kinds/db', {}, { replicas: 2 }));
  await eventually(async () => (await policies.pods('kinds')).length === 4);
  await world.configure('kinds', { ...MIRROR, policy: 'rollout: {paused: true}' });
  await policies.put('kinds', { restart: true });
  await policies.status('kinds', 'Paused', ({ workloads }) => workloads.waiting === 2);
  await world.configure('kinds', { ...MIRROR, policy: 'rollout: {soak: 0s}' });
  const { workloads, outdated, unfittedPods } = await policies.status('kinds', 'RolledOut');
  assert.deepEqual(
    [workloads.current, unfittedPods, outdated.map(({ id }) => id)],
    [2, 1, ['apps/Deployment/kinds/owned']],
  );
  assert.match(outdated[0].message, /ConfigMap owner controls it/);
  assert.equal((await world.get('Deployment', 'kinds/owned')).metadata.generation, 1);
});

const bundleIn = async (namespace) =>
  (await policies.admit(namespace)).spec.volumes.find(({ name }) => name === 'fitout-ca-bundle')?.configMap.name;

test('where the bundle cannot be created, pods start without it, status says so, and nothing is restarted', async () => {
  await policies.namespace('full');
  await world.put(workload('Deployment', 'full/web'));
  const allow = await refuseConfigMaps(world, 'full');
  await policies.enforce('full', { trust: TRUST, restart: true }, { policy: 'rollout: {soak: 0s}' });
  const status = await policies.status('full', 'RolledOut', ({ workloads }) => workloads.left === 1);
  assert.deepEqual(status.namespacesWithoutBundle, ['full']);
  assert.equal((await world.get('Deployment', 'full/web')).metadata.generation, 1);
  assert.equal(await bundleIn('full'), undefined);
  await allow();
  await eventually(() => bundleIn('full'));
  await policies.status('full', 'RolledOut', ({ workloads }) => workloads.current === 1);
});

test('a leader that cannot finish a pass says so in status and in /healthz, and new namespaces get their bundle', async (t) => {
  await policies.enforce('stalled', { trust: TRUST });
  const { rules } = await world.get('ClusterRole', 'fitout-admission');
  const grant = (some) => world.patch('ClusterRole', 'fitout-admission', { rules: some });
  t.after(() => grant(rules));
  await grant(rules.filter(({ resources }) => !resources.includes('deployments')));
  // A watch that is open goes on, so it takes a new leader to be refused.
  await policies.replicas.remove(await eventually(() => policies.replicas.leader()));
  await policies.replicas.add();
  assert.match((await policies.status('stalled', 'LeaderStalled')).message, /it may not watch kind \w+$/);
  const leader = await policies.replicas.leader();
  const probes = await Promise.all(['/healthz', '/readyz', '/livez'].map((path) => leader.probe(path)));
  assert.deepEqual(
    probes.map(({ status }) => status),
    [503, 200, 200],
  );
  await policies.namespace('stalled-late', 'stalled');
  await eventually(async () => Boolean(await world.get('ConfigMap', `stalled-late/${await bundleIn('stalled-late')}`)));

  await grant(rules);
  await policies.status('stalled', 'RolledOut');
  assert.equal((await leader.probe('/healthz')).status, 200);
});

/**
 * Creates pods, in a dry run, until `work` ends. Gives the image of each, or why it was refused.
 * `work` gets a function that waits for some more of them.
 */
async function underLoad(namespace, work) {
  let isDone = false;
  const results = [];
  const pod = object('Pod', `${namespace}/load`, { spec: { containers: [{ name: 'app', image: OLD }] } });
  const load = async () => {
    while (!isDone) {
      await sleep(10);
      results.push(
        await world.plane.call('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod).then(imageOf, String),
      );
    }
  };
  const morePods = () => {
    const wanted = results.length + 50;
    return eventually(() => results.length >= wanted);
  };
  await Promise.all([load(), load(), load(), work(morePods).finally(() => (isDone = true))]);
  assert.ok(results.length > 20);
  return results;
}

test('no call fails while the certificate is renewed and each replica is replaced', async () => {
  await policies.enforce('strict', { failurePolicy: 'Fail' });
  const certificate = async () => (await world.get('Secret', `${SYSTEM}/fitout-admission-tls`)).data['current.crt'];
  const results = await underLoad('strict', async (morePods) => {
    for (const replica of policies.replicas.all.slice()) {
      const before = await certificate();
      await policies.replicas.remove(replica);
      await policies.replicas.add();
      await eventually(async () => (await certificate()) !== before);
      await morePods();
    }
  });
  assert.deepEqual(new Set(results), new Set([NEW]));
});

test('killing either replica fails no pod', async (t) => {
  await policies.enforce('kill');
  const results = await underLoad('kill', async (morePods) => {
    for (const replica of policies.replicas.all.slice()) {
      await morePods();
      await policies.replicas.remove(replica, 'kill');
      await policies.replicas.add();
    }
  });
  t.diagnostic(`${results.filter((image) => image === OLD).length} of ${results.length} were admitted unfitted`);
  assert.deepEqual(
    results.filter((result) => ![OLD, NEW].includes(result)),
    [],
  );
});

test('uninstalling leaves no webhook behind', async (t) => {
  t.after(() => policies.reset());
  await policies.enforce('last', { failurePolicy: 'Fail' });
  await world.plane.kubectl(['delete', '-k', join(root, 'deploy/admission')]);
  await eventually(async () => imageOf(await policies.admit('last')) === OLD);
  assert.equal(await world.get('MutatingWebhookConfiguration', 'fitout-admission'), undefined);
});
