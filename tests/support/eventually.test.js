import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from '../cluster/harness/processes.js';

test('a check is repeated after false, a failed assertion and an error, and gives its value', async () => {
  const tries = [() => false, () => assert.fail('not yet'), () => Promise.reject(new Error('refused')), () => 7];
  assert.equal(await eventually(() => tries.shift()(), { interval: 0 }), 7);
});

for (const Bug of [TypeError, ReferenceError]) {
  test(`a check is not repeated after a ${Bug.name}`, async () => {
    const tries = [() => Promise.reject(new Bug('a slip')), () => true];
    await assert.rejects(
      eventually(() => tries.shift()(), { interval: 0 }),
      Bug,
    );
  });
}
