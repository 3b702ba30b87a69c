// A bad shared change stays at its first Operands, while the others go on living on what they had.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { blueprint, configMap, imageOf, operand, REMOTE, STARTER } from './harness/objects.js';
import { BROKEN, FIXED, paced, stopsAt } from './harness/pacing.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const replicas = (count) => ({ parameters: { replicas: count } });
const has = (image) => async (key) => (await world.image(key)) === image;

test('an Operand with no pods proves nothing, and does not get an image that crashes elsewhere', async () => {
  // Passes overlap, so the first by name is not always the first to ask for a slot. With several, one of them is.
  const idle = ['idle-a/one', 'idle-b/one', 'idle-c/one', 'idle-d/one'];
  const busy = ['idle-x/one', 'idle-y/one', 'idle-z/one'];
  const operands = [...idle.map((key) => [key, replicas(0)]), ...busy.map((key) => [key, {}])];
  await world.install('idle', Object.fromEntries(operands));
  const crashing = `${STARTER}-short-lived`;
  await world.configure('idle', paced(crashing, { maxConcurrent: 2, soak: '5s' }));
  await stopsAt(2, busy, has(crashing), 9);
  for (const key of idle) assert.equal(await world.image(key), STARTER, key);

  await world.configure('idle', paced(FIXED, { maxConcurrent: 2 }));
  for (const key of [...idle, ...busy]) await world.runs(key, FIXED);
});

test('pausing the failing Deployments frees no slot', async () => {
  const keys = await world.fleet('pause', 4);
  await world.configure('pause', paced(BROKEN, { maxConcurrent: 2 }));
  const canaries = await stopsAt(2, keys, has(BROKEN), 1);
  for (const key of canaries) await world.patch('Deployment', key, { spec: { paused: true } });
  assert.deepEqual(await stopsAt(2, keys, has(BROKEN)), canaries);
  await world.start();
  assert.deepEqual(await stopsAt(2, keys, has(BROKEN)), canaries);
});

/** Each makes a bad shared change, or takes it back. */
const CHANGES = {
  override: (name, isBad) => world.configure(name, paced(isBad ? BROKEN : undefined)),
  blueprint(name, isBad) {
    const edit = { images: { starter: BROKEN, remote: REMOTE }, extra: [configMap('added', {})] };
    return world.put(blueprint(name, isBad ? edit : {}));
  },
};

for (const [name, change] of Object.entries(CHANGES)) {
  test(`while a bad ${name} is stopped, own edits and new Operands apply at once without it`, async () => {
    await world.configure(name, paced());
    const keys = await world.fleet(name, 3);
    await change(name, true);
    const [canary] = await stopsAt(1, keys, has(BROKEN), 1);

    async function editAndAdd(count) {
      for (const key of keys) await world.put(operand(key, name, replicas(count)));
      await world.namespace(`${name}-new-${count}`);
      keys.push(`${name}-new-${count}/one`);
      await world.put(operand(keys.at(-1), name, replicas(count)));
      for (const key of keys) {
        await eventually(async () => (await world.get('Deployment', key))?.spec.replicas === count);
        assert.equal(await world.image(key), key === canary ? BROKEN : STARTER, key);
        if (key === canary) continue;
        await world.podsRun(key, STARTER, count);
        assert.equal(await world.get('ConfigMap', key.replace('/one', '/added')), undefined);
      }
    }
    await editAndAdd(2);
    // The new controller has never seen the inputs from before the change.
    await world.start();
    await editAndAdd(3);
    assert.deepEqual(await stopsAt(1, keys, has(BROKEN)), [canary]);

    await change(name, false);
    for (const key of keys) await world.runs(key, STARTER);
    for (const key of keys) if (key !== canary) assert.equal(await world.rollouts(key), 1, key);
  });
}

test('the drift of a waiting Operand is repaired to what it had', async () => {
  const keys = await world.fleet('drift', 2);
  await world.configure('drift', paced(BROKEN));
  const [canary] = await stopsAt(1, keys, has(BROKEN), 1);
  const waiting = keys.find((key) => key !== canary);
  await world.condition(waiting, 'Reconciling', 'Waiting');
  for (const kind of ['Service', 'Deployment']) {
    await world.delete(kind, waiting);
    await eventually(async () => assert.ok(await world.get(kind, waiting), `the ${kind} is not repaired`));
  }
  assert.equal(await world.image(waiting), STARTER);
  await world.podsRun(waiting, STARTER);
});

test('status has the image that the pods run, and beside it the one that is on its way', async () => {
  const reports = (key, expected) =>
    eventually(async () => {
      const { images } = (await world.get('Operand', key)).status;
      assert.deepEqual(
        images.map(({ image, next }) => [image, next]),
        [expected],
      );
    });
  const keys = await world.fleet('next', 2);
  await world.configure('next', paced(BROKEN));
  await stopsAt(1, keys, async (key) => (await world.podsOf(key)).map(imageOf).includes(BROKEN), 1);
  // One waits, and the other's new pod cannot start.
  for (const key of keys) await reports(key, [STARTER, BROKEN]);

  await world.configure('next', paced(FIXED));
  for (const key of keys) await reports(key, [FIXED, undefined]);
  for (const key of keys) assert.equal(await world.image(key), FIXED);
});
