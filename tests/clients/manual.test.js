// The table in docs/clients.md has every client, with the variables that a render sets for it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { cli, root } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';
import { deployment, podOf, render } from './pod.js';

const folder = mkdtempSync(join(tmpdir(), 'fitout-clients-'));
after(() => rmSync(folder, { recursive: true }));
const caFile = join(folder, 'root.pem');
writeFileSync(caFile, makeAuthority('root').certificate);

const page = readFileSync(join(root, 'docs/clients.md'), 'utf8');
/** By client: the cells of its first row that say what is set by default, and what when it is named. */
const rows = new Map(
  [...page.matchAll(/^\| `(\w+)`[^|]*\| ([^|]+) \| ([^|]+) \|/gm)]
    .reverse()
    .map(([, name, byDefault, named]) => [name, { byDefault, named: named === 'The same' ? byDefault : named }]),
);

/** The names of the variables that a render sets and that `text` lacks. */
function missingFrom(text, flags) {
  const { objects } = render([deployment()], ['--ca-bundle', caFile, '--proxy', 'http://proxy.example:3128', ...flags]);
  const names = Object.keys(podOf(objects, {}).env).filter((name) => !name.startsWith('KUBERNETES_'));
  return names.filter((name) => !text.toUpperCase().includes(`\`${name.toUpperCase()}\``));
}

const introduction = page.slice(0, page.indexOf('|'));

test('the table has every client', () => {
  const help = execFileSync(cli(), ['render', '--help'], { encoding: 'utf8' });
  const clients = /--trust-clients[^:]+:([^[]+)/.exec(help)[1].match(/\w+/g);
  assert.deepEqual([...rows.keys()].sort(), clients.sort());
});

test('the table has every variable of the default render', () => {
  assert.deepEqual(missingFrom(introduction + [...rows.values()].map((row) => row.byDefault).join(), []), []);
});

test('each row has the variables that naming its client sets', () => {
  for (const [name, { named }] of rows) {
    assert.deepEqual(missingFrom(introduction + named, ['--trust-clients', name]), [], name);
  }
});
