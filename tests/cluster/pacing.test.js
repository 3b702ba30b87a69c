// A wave of real rollouts. The simulation in src/cluster/tests has the long lines and the bad images.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { STARTER } from './harness/objects.js';
import { World } from './harness/world.js';

const world = World.shared();

test('a good change goes through the fleet, never on more than the limit at once', async () => {
  const keys = Array.from({ length: 12 }, (_, index) => `wave-${index}/one`);
  await world.install('wave', Object.fromEntries(keys.map((key) => [key, {}])));
  await world.controller.idle();
  const list = '/apis/fitout.dev/v1alpha1/operands';
  const { resourceVersion } = (await world.plane.get(`${list}?limit=1`)).metadata;
  await world.configure('wave', {
    policy: 'rollout: {maxConcurrent: 3, soak: 2s}',
    'image-overrides': `starter: ${STARTER}-fix`,
  });
  for (const key of keys) await world.runs(key, `${STARTER}-fix`);

  // Replays every status that was written, in order.
  const { text } = await world.plane.request(
    'GET',
    `${list}?watch=true&resourceVersion=${resourceVersion}&timeoutSeconds=3`,
  );
  const rolling = new Set();
  let most = 0;
  for (const { object } of text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    rolling[object.status.rollout.complete ? 'delete' : 'add'](object.metadata.uid);
    most = Math.max(most, rolling.size);
  }
  assert.ok(most >= 1 && most <= 3, `${most} rolled at once`);
});
