// What the tests of pacing share, for Operands and for PodPolicies.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { STARTER } from './objects.js';
import { eventually } from './processes.js';

export const BROKEN = `${STARTER}-broken`;
export const FIXED = `${STARTER}-fixed`;

/** A configuration that replaces the starter's image, if `image` is given. `rollout` is laid over a quick pace. */
export function paced(image, rollout) {
  const policy = JSON.stringify({ rollout: { maxConcurrent: 1, soak: '1s', ...rollout } });
  return { policy, ...(image && { 'image-overrides': `${STARTER}: ${image}` }) };
}

/** Repeats a check that must keep passing. The default time is enough for the quick soak to end and the next to start. */
export async function stays(check, seconds = 3) {
  const end = performance.now() + seconds * 1000;
  do {
    await check();
    await sleep(200);
  } while (performance.now() < end);
  await check();
}

/** Waits until `limit` of the keys have passed `hasChange`, sees that no other follows, and gives them. */
export async function stopsAt(limit, keys, hasChange, seconds) {
  const reached = new Set();
  const count = async () => {
    for (const key of keys) if (await hasChange(key)) reached.add(key);
    return reached.size;
  };
  const report = () => `the limit is ${limit}, and the change reached [${[...reached].join(', ')}]`;
  await eventually(async () => assert.ok((await count()) >= limit, report()));
  await stays(async () => assert.equal(await count(), limit, report()), seconds);
  return keys.filter((key) => reached.has(key));
}

/** Kathmandu is this many minutes ahead of UTC all year. */
const OFFSET = 345;

/** A daily window of an hour that last opened this many minutes ago. */
function windowSince(minutes) {
  const local = new Date(Date.now() + (OFFSET - minutes) * 60_000);
  const schedule = `${local.getUTCMinutes()} ${local.getUTCHours()} * * *`;
  return { schedule, duration: '1h', timeZone: 'Asia/Kathmandu' };
}

/** If the time zone were ignored, each would be the other. */
export const openWindow = () => windowSince(10);
export const closedWindow = () => windowSince(10 + OFFSET);
