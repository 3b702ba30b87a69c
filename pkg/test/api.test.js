import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { runInNewContext } from 'node:vm';
import * as fitout from 'fitout';

const { inspectCertificates, plan, render } = fitout;
const SERVICE = 'apiVersion: v1\nkind: Service\nmetadata:\n  name: web # façade\n';
const files = [{ path: 'web.yaml', content: SERVICE }];

test('the package exports its five functions and nothing else', () => {
  assert.deepEqual(Object.keys(fitout), ['diff', 'init', 'inspectCertificates', 'plan', 'render']);
});

describe('content', () => {
  for (const [form, content] of Object.entries({
    'a string': SERVICE,
    'a Buffer': Buffer.from(SERVICE),
    'a view into a larger array': new TextEncoder().encode(`[[${SERVICE}]]`).subarray(2, -2),
    'a Uint8Array from another realm': runInNewContext('Uint8Array.from(bytes)', { bytes: Buffer.from(SERVICE) }),
  })) {
    test(`may be ${form}`, async () => {
      assert.deepEqual(await render({ files: [{ path: 'web.yaml', content }] }), {
        ok: true,
        yaml: SERVICE,
        diagnostics: [],
      });
    });
  }
});

test('an option that is undefined counts as absent', async () => {
  const answer = await render({
    files,
    context: undefined,
    now: undefined,
    options: { namespace: undefined, mirror: undefined },
  });
  assert.equal(answer.yaml, SERVICE);
});

test('the request is not changed, and a later change to it has no effect', async () => {
  const request = { files: [...files] };
  const answer = render(request);
  assert.deepEqual(request, { files });
  request.files.pop();
  assert.equal((await answer).yaml, SERVICE);
});

test("`now` defaults to the host's clock", async (t) => {
  const files = [{ path: 'root.pem', content: rootCertificates[0] }];
  const verdict = async (now) => (await inspectCertificates({ files, now })).certificates[0].verdict;
  t.mock.timers.enable({ apis: ['Date'], now: Date.parse('2200-01-01T00:00:00Z') });
  assert.equal(await verdict(), 'expired');
  assert.equal(await verdict('1980-01-01T00:00:00Z'), 'not-yet-valid');
});

test('broken YAML is a diagnostic with its place', async () => {
  const { ok, yaml, diagnostics } = await render({ files: [{ path: 'bad.yaml', content: 'a: 1\nb: c: d\n' }] });
  assert.deepEqual([ok, yaml], [false, '']);
  assert.deepEqual(
    diagnostics.map(({ severity, file, line }) => [severity, file, line]),
    [['error', 'bad.yaml', 2]],
  );
});

describe('a request of the wrong shape is a diagnostic', () => {
  const cyclic = { files };
  cyclic.options = cyclic;

  for (const [fault, request, mention] of [
    ['no request', undefined, /null/],
    ['text', SERVICE, /string/],
    ['a list of files', files, /./],
    ['no files', {}, /files/],
    ['an unknown field', { files, option: {} }, /option/],
    ['an unknown option', { files, options: { namespce: 'a' } }, /namespce/],
    ['a string for a list', { files, options: { mirror: 'a=b' } }, /options\.mirror: /],
    ['content that was not awaited', { files: [{ path: 'a', content: Promise.resolve('') }] }, /files\[0\]\.content: /],
    ['content in an ArrayBuffer', { files: [{ path: 'a', content: new ArrayBuffer(1) }] }, /Uint8Array/],
    ['half a surrogate pair', { files: [{ path: 'a', content: '\uD800' }] }, /content/],
    ['options in a Map', { files, options: new Map([['namespace', 'a']]) }, /Map/],
    ['a function for a string', { files, options: { namespace: () => 'a' } }, /string/],
    ['NaN', { files, options: { majorVersion: NaN } }, /majorVersion/],
    ['a BigInt', { files, options: { majorVersion: 4n } }, /majorVersion/],
    ['a cycle', cyclic, /files/],
    ['a time that is none', { files, now: 'tomorrow' }, /tomorrow/],
  ]) {
    test(fault, async () => {
      for (const call of [render, plan]) {
        const { ok, diagnostics } = await call(request);
        assert.deepEqual([ok, diagnostics.map(({ severity }) => severity)], [false, ['error']]);
        assert.match(diagnostics[0].message, mention);
      }
    });
  }
});
