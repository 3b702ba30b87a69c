import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { init, plan, render } from 'fitout';
import instantiate from '../wasm/fitout.js';

const file = (content) => ({ files: [{ path: 'bad.yaml', content }] });

/** Each call differs from the last, so that anything remembered by its content would pile up. */
const BAD_CALLS = [
  (n) => render({ files: `wrong type ${n}` }),
  (n) => plan({ files: [], [`unknown${n}`]: true }),
  (n) => render(file(`key${n}: [unclosed`)),
  (n) => plan(file(Uint8Array.of(0xc3, 0x28, n))),
  (n) => render(file(`apiVersion: fitout.dev/v1alpha1\nkind: Blueprint\nmetadata: {name: b}\nspec: {typo${n}: 1}`)),
  (n) =>
    render({ ...file('{apiVersion: v1, kind: Pod, metadata: {name: p}}'), options: { mirror: [`no mirror ${n}`] } }),
];

async function callBadly(count) {
  for (let n = 0; n < count; n++) assert.equal((await BAD_CALLS[n % BAD_CALLS.length](n)).ok, false);
}

test("100,000 calls with bad input do not grow the Wasm's memory", async () => {
  await init();
  const { memory } = await instantiate();
  await callBadly(1000);
  const settled = memory.buffer.byteLength;
  await callBadly(100_000);
  assert.equal(memory.buffer.byteLength, settled);
});

test('a call that runs out of memory is rejected, and the next gets a fresh instance', () => {
  const program = `
    import { render } from 'fitout';
    const small = '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}';
    for (const content of [small, 'a: b\\n'.repeat(2e6), small]) {
      const call = render({ files: [{ path: 'a.yaml', content }] });
      console.log(await call.then(({ ok }) => ok, ({ message }) => message));
    }`;
  const args = ['--wasm-max-mem-pages=256', '--input-type=module', '--eval', program];
  const output = execFileSync(process.execPath, args, { cwd: import.meta.dirname, encoding: 'utf8' });
  assert.match(output, /^true\n.*out of memory.*\ntrue\n$/);
});
