// A bad image in a large fleet.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { blueprint, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const FLEET = 200;
const policy = 'rollout: {maxConcurrent: 5, soak: 0s}';
const patiently = (check) => eventually(check, { timeout: 400_000, interval: 1000 });

async function tally(path, classify) {
  const counts = {};
  const { items } = await world.plane.get(path);
  for (const item of items.filter(({ metadata }) => metadata.namespace.startsWith('fleet-')))
    counts[classify(item)] = (counts[classify(item)] ?? 0) + 1;
  return counts;
}
const reasons = () =>
  tally('/apis/fitout.dev/v1alpha1/operands?resourceVersion=0', ({ status }) => status.conditions?.[0].reason);
const images = () =>
  tally(
    '/apis/apps/v1/deployments?labelSelector=fitout.dev/managed',
    ({ spec }) => spec.template.spec.containers[0].image,
  );

async function settles(wantedReasons, wantedImages) {
  await patiently(async () => assert.deepEqual([await reasons(), await images()], [wantedReasons, wantedImages]));
  await world.controller.idle({ timeout: 400_000 });
  assert.deepEqual(await images(), wantedImages);
}

test('an image that cannot be pulled stops at five of two hundred, and deleting the override brings them back', async () => {
  const [bad, worse] = ['registry.example/broken:1', 'registry.example/broken:2'];
  await world.put(blueprint('fleet'));
  for (let index = 0; index < FLEET; index++) {
    await world.namespace(`fleet-${index}`);
    await world.put(operand(`fleet-${index}/one`, 'fleet'));
  }
  await settles({ RolledOut: FLEET }, { [STARTER]: FLEET });
  const writes = await world.watchWrites('fleet-');
  const stopped = { RollingOut: 5, Waiting: FLEET - 5 };

  await world.configure('fleet', { policy, 'image-overrides': `starter: ${bad}` });
  await settles(stopped, { [bad]: 5, [STARTER]: FLEET - 5 });
  assert.equal((await world.controller.metrics())['fitout_operands{blueprint="fleet",state="waiting"}'], FLEET - 5);

  // A new leader knows who holds the places, and a newer revision goes to them.
  await world.controller.kill();
  await world.configure('fleet', { policy, 'image-overrides': `starter: ${worse}` });
  await world.start();
  await settles(stopped, { [worse]: 5, [STARTER]: FLEET - 5 });

  await world.controller.kill();
  await world.configure('fleet', { policy });
  await world.start();
  await settles({ RolledOut: FLEET }, { [STARTER]: FLEET });
  assert.equal(new Set(writes().map((write) => write.split(' ')[2])).size, 5);
});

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
