// A bad shared change reaches at most `maxConcurrent` Operands, whatever else is going on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SYSTEM } from './harness/fitout.js';
import { account, blueprint, object, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const pace = (maxConcurrent, soak = '0s') => `rollout: {maxConcurrent: ${maxConcurrent}, soak: ${soak}}`;

async function fleet(name, size, spec) {
  const keys = Array.from({ length: size }, (_, index) => `${name}-${index}/one`);
  await world.install(name, Object.fromEntries(keys.map((key) => [key, {}])), spec);
  return keys;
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
