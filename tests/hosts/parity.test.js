import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { root } from '../../scripts/lib/tools.js';
import { filesOf, fitout, HOSTS } from './hosts.js';

const now = '2027-01-01T00:00:00Z';
const examples = readdirSync(join(root, 'examples'), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => join('examples', entry.name));

// 2^53 + 1 is the first integer that a JavaScript number cannot hold.
const LARGE_INTEGERS = {
  'in YAML': 'apiVersion: example.com/v1\nkind: Quota\nmetadata: {name: q}\nspec: {bytes: 9007199254740993}\n',
  'in JSON': '{"apiVersion":"example.com/v1","kind":"Quota","metadata":{"name":"q"},"spec":{"bytes":9007199254740993}}',
  'in a document that is written afresh':
    'apiVersion: example.com/v1\nkind: Quota\nspec: {bytes: 9007199254740993, of: &meta {name: q}}\nmetadata: *meta\n',
};

test('there are examples to compare', () => {
  assert.ok(examples.includes('examples/llama-stack'));
});

for (const [name, start] of Object.entries(HOSTS)) {
  describe(`${name} agrees with the command line`, () => {
    let host;
    before(async () => (host = await start()));
    after(() => host?.close());

    for (const example of examples) {
      test(`${example} renders to the same bytes`, async () => {
        const native = fitout(['render', example, '--now', now]);
        assert.equal(native.status, 0, native.stderr);
        assert.match(native.stdout, /kind/);
        const { ok, yaml } = await host.call('render', { files: filesOf(example), now });
        assert.deepEqual({ ok, yaml }, { ok: true, yaml: native.stdout });
      });

      test(`${example} has the same Plan`, async () => {
        const native = JSON.parse(fitout(['explain', example, '--now', now, '-o', 'json']).stdout);
        assert.notEqual(native.operands.length, 0);
        assert.deepEqual(await host.call('plan', { files: filesOf(example), now }), native);
      });
    }

    test('an upgrade has the same Diff', async () => {
      const [example, release] = ['examples/llama-stack', '2.26.0'];
      const native = JSON.parse(fitout(['diff', example, '--to-release', release, '--now', now, '-o', 'json']).stdout);
      assert.equal(native.restarts.length, 1);
      const old = { files: filesOf(example), now };
      assert.deepEqual(await host.call('diff', { old, new: { ...old, options: { release } } }), native);
    });

    for (const [where, content] of Object.entries(LARGE_INTEGERS)) {
      test(`9007199254740993 stays exact ${where}`, async () => {
        const { yaml } = await host.call('render', {
          files: [{ path: 'q.yaml', content }],
          options: { namespace: 'a' },
        });
        assert.match(yaml, /bytes"?: ?9007199254740993\b/);
        assert.equal(yaml, fitout(['render', '-', '-n', 'a'], content).stdout);
      });
    }

    test('the public roots get the same verdicts and the same bundle', async () => {
      const content = rootCertificates.join('\n');
      const native = JSON.parse(fitout(['certs', '-', '--now', now, '-o', 'json'], content).stdout);
      assert.equal(native.certificates.length, rootCertificates.length);
      assert.deepEqual(await host.call('inspectCertificates', { files: [{ path: '<stdin>', content }], now }), native);
    });

    test('a long UTF-16 file crosses intact', async () => {
      const note = 'é😀 '.repeat(20_000);
      const text = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {note: "${note}"}\n`;
      const content = Buffer.from(`\uFEFF${text}`, 'utf16le');
      const { yaml } = await host.call('render', { files: [{ path: 'c.yaml', content }] });
      assert.ok(yaml.includes(note));
      assert.equal(yaml, fitout(['render', '-'], content).stdout);
    });
  });
}
