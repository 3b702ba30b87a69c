import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RecentReads } from '../src/recent.ts';

const target = (kind, namespace, name) => ({ id: `/${kind}/${namespace}/${name}`, kind, namespace, name });
const [CONFIG, SERVICE] = [target('ConfigMap', 'system', 'config'), target('Service', 'a', 'one')];

/** Gives how many reads have been made so far, or had been when the answer that it used again was. */
function counting(recent) {
  let reads = 0;
  return (operand, object, isGood = () => true) =>
    recent.for(operand)(object, '', () => Promise.resolve(++reads), isGood);
}

test('what all Operands read is shared, and what one reads is its own', async () => {
  const read = counting(new RecentReads('system'));
  assert.deepEqual([await read('a/one', CONFIG), await read('b/two', CONFIG)], [1, 1]);
  assert.deepEqual(
    [await read('a/one', SERVICE), await read('a/one', SERVICE), await read('a/two', SERVICE)],
    [2, 2, 3],
  );
});

test('a change, an edit, a timer or a bad answer brings a fresh read', async () => {
  const recent = new RecentReads('system');
  const read = counting(recent);
  for (const forget of [
    () => recent.forgetObject(SERVICE.id),
    () => recent.clear(),
    () => recent.forgetReader('a/one'),
  ]) {
    const before = await read('a/one', SERVICE);
    forget();
    assert.equal(await read('a/one', SERVICE), before + 1);
  }
  const refused = await read('a/one', CONFIG, () => false);
  assert.equal(await read('a/one', CONFIG), refused + 1);
});
