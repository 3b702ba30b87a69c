import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Queue } from '../src/queue.ts';
import { backoff, inParallel } from '../src/timing.ts';

const turn = () => new Promise(setImmediate);

async function drained(queue: Queue) {
  while (queue.size > 0) await turn();
}

test('nothing runs before the queue opens, then each key once, the urgent ones first', async () => {
  const done: string[] = [];
  const queue = new Queue(1, async (key) => {
    await turn();
    done.push(key);
  });
  for (const key of ['a', 'b', 'c']) queue.add(key, 'routine');
  for (const key of ['c', 'd', 'c']) queue.add(key);
  queue.add('d', 'routine');
  await turn();
  assert.equal(done.length, 0);
  queue.open();
  await drained(queue);
  assert.deepEqual(done, ['c', 'd', 'a', 'b']);
});

test('a key that is added during its work runs again afterwards, and does not hold up the others', async () => {
  const steps: string[] = [];
  const queue = new Queue(2, async (key) => {
    steps.push(`start ${key}`);
    if (steps.length === 1) for (const next of ['a', 'a', 'b']) queue.add(next);
    while (!steps.includes('start b')) await turn();
    steps.push(`end ${key}`);
  });
  queue.open();
  queue.add('a');
  await drained(queue);
  assert.deepEqual(steps, ['start a', 'start b', 'end b', 'end a', 'start a', 'end a']);
});

test('urgent keys that never stop coming do not starve the routine ones', async () => {
  const done: string[] = [];
  const queue = new Queue(1, async (key) => {
    await turn();
    done.push(key);
    if (key.startsWith('busy') && done.length < 40) queue.add(key);
  });
  for (const key of ['a', 'b']) queue.add(key, 'routine');
  for (const key of ['busy-1', 'busy-2']) queue.add(key);
  queue.open();
  await drained(queue);
  assert.deepEqual([done.indexOf('a'), done.indexOf('b')], [3, 7]);
});

test('pauses double up to their limit, and are spread', () => {
  const samples = (failures: number) => Array.from({ length: 50 }, () => backoff(failures, 5000));
  for (const [failures, longest] of Object.entries({ 1: 250, 2: 500, 5: 4000, 6: 5000, 5000: 5000 })) {
    assert.ok(samples(Number(failures)).every((pause) => pause > longest * 0.79 && pause <= longest));
    assert.ok(new Set(samples(Number(failures))).size > 1);
  }
});

test('parallel work starts nothing after a failure, and has ended when that is thrown', async () => {
  const ended: number[] = [];
  const work = async (item: number) => {
    if (item === 0) throw new Error('first');
    await turn();
    ended.push(item);
  };
  await assert.rejects(inParallel([0, 1, 2, 3], 2, work), /first/);
  assert.deepEqual(ended, [1]);
});
