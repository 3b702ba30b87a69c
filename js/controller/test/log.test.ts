import assert from 'node:assert/strict';
import { test } from 'node:test';
import { maskPasswords } from '../src/log.ts';

test('only the password of a URL is masked', () => {
  const line = (password: string) => JSON.stringify({ error: `at http://me:${password}@proxy:3128/`, to: 'a@b' });
  assert.equal(maskPasswords(line('s3@cret')), line('***'));
  assert.equal(maskPasswords('https://registry:5000/app@sha256:00'), 'https://registry:5000/app@sha256:00');
});
