// A PodPolicy's bad revision stays at its first workloads, and other pods get only what has been proven.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { makeAuthority } from '../support/authority.js';
import { installAdmission } from './harness/admission.js';
import { CRASHING, failPod } from './harness/kubelet.js';
import { cronJob, imageOf, object, STARTER, workload } from './harness/objects.js';
import { BROKEN, FIXED, paced, stopsAt } from './harness/pacing.js';
import { MIRROR, Policies } from './harness/policies.js';
import { eventually } from './harness/processes.js';

const policies = Policies.shared(1, [], (plane) => {
  plane.controllers.push('cronjob');
  return installAdmission(plane);
});
const { world } = policies;
const has = (image) => async (key) => (await world.podsOf(key)).map(imageOf).includes(image);
const statusOf = async (name) => (await world.get('PodPolicy', name)).status;

function deployments(namespace, names, replicas = 1) {
  return names.map((name) => workload('Deployment', `${namespace}/${name}`, {}, { replicas }));
}

async function enforce(name, settings, spec) {
  await world.configure(name, settings);
  await policies.put(name, { restart: true, ...spec });
  return policies.status(name, 'RolledOut');
}

test('workloads that each have a crashing pod are paced like any other', async () => {
  const keys = await policies.populate('dip', deployments('dip', ['cart', 'mail', 'search', 'web'], 3));
  await enforce('dip', paced());
  for (const key of keys) await failPod(world.plane, (await world.podsOf(key))[0], CRASHING);
  for (const key of keys) await eventually(async () => (await world.get('Deployment', key)).status.readyReplicas === 2);
  await world.configure('dip', paced(BROKEN, { maxConcurrent: 2 }));
  await stopsAt(2, keys, has(BROKEN));

  assert.equal(imageOf(await policies.admit('dip', { containers: [{ name: 'app', image: STARTER }] })), STARTER);
  const { conditions, revision, stableRevision } = await statusOf('dip');
  assert.equal(conditions.find(({ type }) => type === 'Ready').status, 'False');
  assert.notEqual(stableRevision, revision);
});

test('a first revision has canaries too, so a wrong mirror spares the new pods of the others', async () => {
  const keys = await policies.populate('first', deployments('first', ['cart', 'mail', 'web']));
  await world.configure('first', { ...paced(), 'image-mirrors': 'registry.example: broken.example' });
  await policies.put('first', { restart: true });
  const isMistyped = has(STARTER.replace('registry', 'broken'));
  const [canary] = await stopsAt(1, keys, isMistyped);

  const waiting = keys.find((key) => key !== canary);
  await world.delete('Pod', `first/${(await world.podsOf(waiting))[0].metadata.name}`);
  assert.equal(imageOf(await eventually(async () => (await world.podsOf(waiting))[0] ?? false)), STARTER);
  assert.equal((await statusOf('first')).stableRevision, undefined);

  await world.configure('first', { ...paced(), ...MIRROR });
  for (const key of keys) await world.podsRun(key, STARTER.replace('registry', 'mirror'));
  await policies.status('first', 'RolledOut', ({ revision, stableRevision }) => stableRevision === revision);
});

test('a workload that cannot make pods does not keep a proven bundle from new pods', async () => {
  const [old, next] = ['Old', 'Next'].map((name) => makeAuthority(name).certificate);
  async function trustsNext({ spec }) {
    const volume = spec.volumes?.find(({ name }) => name === 'fitout-ca-bundle');
    const bundle = volume && (await world.get('ConfigMap', `rotate/${volume.configMap.name}`));
    return Boolean(bundle?.data['ca-bundle.crt'].includes(next));
  }
  await policies.namespace('rotate');
  await world.put(object('ServiceAccount', 'rotate/audit'));
  const stuck = workload('Deployment', 'rotate/audit', { serviceAccountName: 'audit' });
  const [, ...others] = await policies.populate('rotate', [stuck, ...deployments('rotate', ['cart', 'web'])]);
  await policies.authority('rotate-ca', old);
  const trust = { sources: [{ configMap: 'rotate-ca' }], privateOnly: true };
  await enforce('rotate', paced(undefined, { maxConcurrent: 2 }), { trust });

  await world.delete('ServiceAccount', 'rotate/audit');
  // The API server goes by its cache of accounts.
  const probe = object('Pod', 'rotate/probe', { spec: stuck.spec.template.spec });
  await eventually(() =>
    assert.rejects(world.plane.call('POST', '/api/v1/namespaces/rotate/pods?dryRun=All', probe), /"audit\\" not found/),
  );
  await policies.authority('rotate-ca', old + next);
  for (const key of others) {
    await eventually(async () => {
      const pods = await world.podsOf(key);
      return pods.length === 1 && trustsNext(pods[0]);
    });
  }
  await eventually(async () =>
    assert.ok(await trustsNext(await policies.admit('rotate')), 'a new pod gets the old bundle'),
  );
  const { message } = await policies.listed('rotate', 'apps/Deployment/rotate/audit', 'failed');
  assert.match(message, /serviceaccount "audit" not found/);
});

test('an override that only CronJobs get goes to the Jobs of one, until one of those succeeds', async () => {
  const keys = ['backup', 'invoice', 'report'].map((name) => `jobs/${name}`);
  const runsWith = (image) => async (key) => (await world.runJob(key)).image === image;
  await policies.namespace('jobs');
  await world.put(...keys.map(cronJob));
  await enforce('jobs', paced());
  for (const key of keys) await world.succeeded((await world.runJob(key)).job);
  await world.configure('jobs', paced(BROKEN));
  await stopsAt(1, keys, runsWith(BROKEN));

  world.slowNamespaces.add('jobs');
  await world.configure('jobs', paced(FIXED));
  await stopsAt(1, keys, runsWith(FIXED));
  world.slowNamespaces.clear();
  for (const key of keys) await eventually(() => runsWith(FIXED)(key), { interval: 1000 });
});
