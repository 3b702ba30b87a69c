import assert from 'node:assert/strict';
import { test } from 'node:test';
import { backoff } from '../src/timing.ts';

test('pauses double up to their limit, and are spread', () => {
  const samples = (failures: number) => Array.from({ length: 50 }, () => backoff(failures, 5000));
  for (const [failures, longest] of Object.entries({ 1: 250, 2: 500, 5: 4000, 6: 5000, 5000: 5000 })) {
    assert.ok(samples(Number(failures)).every((pause) => pause > longest * 0.79 && pause <= longest));
    assert.ok(new Set(samples(Number(failures))).size > 1);
  }
});
