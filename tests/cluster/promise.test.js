// A bad shared change reaches at most `maxConcurrent` Operands, whatever else is going on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { makeAuthority } from '../support/authority.js';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { account, blueprint, configMap, crd, object, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared({
  async prepare(plane) {
    await plane.apply(crd('operators.coreos.com', 'ClusterServiceVersion', 'Namespaced', 'v1alpha1'));
    await installFitout(plane, 'deploy/openshift');
  },
});
const BAD = 'registry.example/broken:1';
const pace = (maxConcurrent, soak = '0s') => `rollout: {maxConcurrent: ${maxConcurrent}, soak: ${soak}}`;

async function fleet(name, size, spec) {
  const keys = Array.from({ length: size }, (_, index) => `${name}-${index}/one`);
  await world.install(name, Object.fromEntries(keys.map((key) => [key, {}])), spec);
  return keys;
}

async function copyBundle(keys) {
  const data = { 'ca-bundle.crt': makeAuthority('Platform').certificate };
  for (const key of keys) await world.put(configMap(key.replace('/one', '/platform-ca'), data));
}

/** Those that pass the test once `waiting` of them wait and the controller has nothing more to do. */
async function settled(keys, waiting, passes) {
  await eventually(async () => {
    const operands = await Promise.all(keys.map((key) => world.get('Operand', key)));
    assert.equal(operands.filter(({ status }) => status.conditions[0].reason === 'Waiting').length, waiting);
  });
  await world.controller.idle();
  const verdicts = await Promise.all(keys.map(passes));
  return keys.filter((_, index) => verdicts[index]);
}
const loggedHolders = (name) =>
  world.controller.logs.findLast((line) => line.message === 'Operands wait for slots' && line.blueprint === name)
    ?.holders;
const has = (image) => async (key) => (await world.image(key)) === image;

test('a scale-up exempts nobody, and those that wait count the holders', async () => {
  const keys = await fleet('scale', 6);
  world.slowNamespaces.add('scale-');
  for (const key of keys) await world.patch('Operand', key, { spec: { parameters: { replicas: 2 } } });
  for (const key of keys) await world.condition(key, 'Reconciling', 'RollingOut');
  await world.configure('scale', { policy: pace(2), 'image-overrides': `starter: ${BAD}` });
  const reached = await settled(keys, 4, has(BAD));
  assert.equal(reached.length, 2);
  world.slowNamespaces.clear();
  const { message } = await world.condition(
    keys.find((key) => !reached.includes(key)),
    'Reconciling',
    'Waiting',
  );
  assert.match(message, /: 2 other Operands have yet to roll out, and `policy.rollout.maxConcurrent` is 2$/);
  assert.deepEqual(loggedHolders('scale'), reached);
});

test('a bundle that is copied into every namespace is paced, and carries no bad image further', async () => {
  const keys = await fleet('copy', 6);
  await world.configure('copy', { policy: pace(2) });
  world.slowNamespaces.add('copy-');
  await copyBundle(keys);
  const rolling = await settled(keys, 4, async (key) => (await world.get('Deployment', key)).metadata.generation > 1);
  assert.equal(rolling.length, 2);
  await world.configure('copy', { policy: pace(2), 'image-overrides': `starter: ${BAD}` });
  for (const key of rolling) await eventually(() => has(BAD)(key));
  world.slowNamespaces.clear();
  assert.deepEqual(await settled(keys, 4, has(BAD)), rolling);

  await world.configure('copy', { policy: pace(2) });
  for (const key of keys) assert.equal((await world.runs(key, STARTER)).bundle.certificates, 1);
});

test("an upgrade that a ClusterServiceVersion starts is shared, whatever is edited in the Operands' namespaces", async () => {
  const csv = (version) => ({
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { namespace: 'default', name: 'vendor' },
    spec: { version },
  });
  const own = (key) =>
    configMap(
      key.replace('/one', '/own'),
      { 'ca-bundle.crt': makeAuthority('Own').certificate },
      { 'fitout.dev/watch': 'true' },
    );
  await world.plane.apply(csv('2.25.3'));
  await world.configure('olm', { policy: pace(2), 'image-overrides': `starter-2.26: ${BAD}` });
  const keys = await fleet('olm', 5, { version: undefined, versionFrom: { clusterServiceVersion: 'vendor' } });
  for (const key of keys) {
    await world.put(own(key), operand(key, 'olm', { trust: { sources: [{ configMap: 'own' }] } }));
    await world.ready(key);
  }
  await world.plane.apply(csv('2.26.0'));
  const reached = await settled(keys, 3, has(BAD));
  await copyBundle(keys);
  await world.put(...keys.map(own));
  assert.deepEqual([await settled(keys, 3, has(BAD)), reached.length], [reached, 2]);
});

test('the first wave soaks, and one that crashes later takes a slot again', async () => {
  const keys = await fleet('soak', 3);
  const fix = `${STARTER}-fix`;
  await world.configure('soak', { policy: pace(1, '1h'), 'image-overrides': `starter: ${fix}` });
  const [first] = await settled(keys, 2, has(fix));
  await world.ready(first);
  assert.deepEqual(await settled(keys, 2, has(fix)), [first]);

  // The next one's pods do not start, so the rollout is still under way when the first begins to crash.
  for (const key of keys) if (key !== first) world.slowNamespaces.add(key.split('/')[0]);
  await world.configure('soak', { policy: pace(1, '1s'), 'image-overrides': `starter: ${fix}` });
  const reached = await settled(keys, 1, has(fix));
  await world.failPods(first.split('/')[0], { waiting: { reason: 'CrashLoopBackOff' } });
  await eventually(async () =>
    assert.match((await world.condition(first, 'Reconciling')).message, /keeps crashing with `\S+-fix`/),
  );
  world.slowNamespaces.clear();
  await world.ready(reached.find((key) => key !== first));
  const last = keys.find((key) => !reached.includes(key));
  await eventually(() => assert.deepEqual(loggedHolders('soak'), [first]));
  await world.condition(last, 'Reconciling', 'Waiting');
  assert.deepEqual(await settled(keys, 1, has(fix)), reached);
});

test('one that had already failed for another reason does not hold the others up', async () => {
  const keys = await fleet('failed', 3);
  const stuck = {
    spec: { progressDeadlineSeconds: 1, template: { spec: { initContainers: [{ name: 'a', image: BAD }] } } },
  };
  world.slowNamespaces.add('failed-0');
  await world.patch('Deployment', keys[0], stuck);
  await world.condition(keys[0], 'Stalled', 'RolloutFailed');
  await world.configure('failed', { policy: pace(1), 'image-overrides': `starter: ${STARTER}-fix` });
  for (const key of keys.slice(1)) await world.runs(key, `${STARTER}-fix`);
  await eventually(() => has(`${STARTER}-fix`)(keys[0]));
});

test('a first install that was interrupted is still new, and so goes on in a pause', async () => {
  const rules = (verbs) => [{ apiGroups: ['', 'apps'], resources: ['services', 'deployments'], verbs }];
  await world.put(object('ClusterRole', 'half', { rules: rules(['get']) }), ...account('half', 'half'));
  await world.namespace('half-a');
  await world.put(blueprint('half', { serviceAccount: 'half' }), operand('half-a/one', 'half'));
  const { rollout } = await world.condition('half-a/one', 'Stalled', 'ApplyForbidden');
  await world.configure('half', { policy: 'rollout: {paused: true}', 'image-overrides': `starter: ${STARTER}-fix` });
  // Otherwise a pass that planned before the edit could get the rights.
  await eventually(async () => (await world.get('Operand', 'half-a/one')).status.rollout.revision !== rollout.revision);
  await world.put(object('ClusterRole', 'half', { rules: rules(['*']) }));
  await world.runs('half-a/one', `${STARTER}-fix`);
});

test('a deletion is carried out, and a routine pass is made, while other workloads never stop changing', async () => {
  const keys = await fleet('busy', 14);
  await world.controller.stop();
  await world.delete('Operand', keys[12]);
  await world.delete('Service', keys[13]);
  const churn = new AbortController();
  const churning = keys.slice(0, 12).map(async (key) => {
    for (let count = 0; !churn.signal.aborted; count++)
      await world.patch('Deployment', key, { metadata: { labels: { count: `${count}` } } });
  });
  try {
    await world.start();
    await world.gone('Deployment', keys[12]);
    await eventually(async () => Boolean(await world.get('Service', keys[13])));
  } finally {
    churn.abort();
    await Promise.all(churning);
  }
});

test('a refusal during a deletion is waited out', async () => {
  await world.put(...account('brief', 'fitout-applier'));
  await world.install('brief', { 'brief-a/one': {} }, { serviceAccount: 'brief' });
  await world.delete('ClusterRoleBinding', 'brief');
  const headers = { 'impersonate-user': `system:serviceaccount:${SYSTEM}:brief` };
  await eventually(
    async () =>
      (await world.plane.request('GET', '/api/v1/namespaces/brief-a/services/one', undefined, { headers })).status ===
      403,
  );
  const { uid } = (await world.get('Operand', 'brief-a/one')).metadata;
  await world.delete('Operand', 'brief-a/one');
  await eventually(async () =>
    assert.match((await world.get('Inventory', `${SYSTEM}/${uid}`)).status?.message ?? '', /forbidden/),
  );
  await world.put(...account('brief', 'fitout-applier'));
  await world.gone('Deployment', 'brief-a/one');
});
