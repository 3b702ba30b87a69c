// The manual says what the product does: its commands run, its links lead somewhere, and its lists are whole.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { CODES_PAGE, codesPage } from '../scripts/lib/codes.js';
import { cli, root, toolEnv } from '../scripts/lib/tools.js';

const pages = ['README.md', 'CHANGELOG.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md'),
);
const read = (page) => readFileSync(join(root, page), 'utf8');
const prose = (page) => read(page).replace(/^```[^]*?^```/gm, '');

/** Each `$ ` line of a page's `console` blocks, with the lines that its output must contain in order. */
function transcript(page) {
  const blocks = [...read(page).matchAll(/^```console\n([^]*?)^```/gm)].map(([, block]) => block);
  const steps = blocks.flatMap((block) => block.split(/^\$ /m).slice(1));
  return steps.map((step) => {
    const [command, ...expected] = step.replaceAll('\\\n', '').split('\n');
    return { command, expected: expected.map((line) => line.trim()).filter((line) => line && line !== '...') };
  });
}

for (const page of pages.filter((name) => transcript(name).length > 0)) {
  test(`the commands in ${page} print what it shows`, (t) => {
    const cwd = mkdtempSync(join(tmpdir(), 'fitout-docs-'));
    t.after(() => rmSync(cwd, { recursive: true }));
    cpSync(join(root, 'examples'), join(cwd, 'examples'), { recursive: true });
    const env = { ...toolEnv, PATH: dirname(cli()) + delimiter + toolEnv.PATH };
    for (const { command, expected } of transcript(page)) {
      const { stdout, status } = spawnSync('bash', ['-o', 'pipefail', '-c', `exec 2>&1; ${command}`], {
        cwd,
        env,
        encoding: 'utf8',
      });
      assert.ok(status === 0 || expected.some((line) => line.includes('error')), `${command} failed:\n${stdout}`);
      let position = 0;
      for (const line of expected) {
        position = stdout.indexOf(line, position);
        assert.notEqual(position, -1, `${command} did not print "${line}" in:\n${stdout}`);
      }
    }
  });
}

test('every link leads to a file, and to a heading in it', () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w\s-]/g, '')
      .replaceAll(' ', '-');
  const anchors = (page) => [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) => slug(heading));
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return {
        label: `${page}: ${link}`,
        isGood: existsSync(join(root, target)) && (!anchor || anchors(target).includes(anchor)),
      };
    }),
  );
  assert.deepEqual(
    links.filter((link) => !link.isGood).map((link) => link.label),
    [],
  );
});

test('the README lists every page', () => {
  assert.deepEqual(
    pages.slice(1).filter((page) => !read('README.md').includes(`](${page})`)),
    [],
  );
});

test('every diagnostic code is listed', () => {
  const page = readFileSync(CODES_PAGE, 'utf8');
  assert.equal(page, codesPage(), 'run `node scripts/document-codes.js`');
  const codes = [...read('src/diagnostic/code.rs').matchAll(/^ {4}\w+ = "([a-z-]+)",/gm)].map(([, code]) => code);
  assert.deepEqual(
    [...page.matchAll(/^\| `(.+?)`/gm)].map(([, code]) => code),
    codes,
  );
});

test('every command and flag is described', () => {
  const help = (...command) => execFileSync(cli(), [...command, '--help'], { encoding: 'utf8' });
  const commands = [
    ...help()
      .split('Options:')[0]
      .matchAll(/^ {2}(?!help)([a-z]+) /gm),
  ].map(([, name]) => name);
  assert.deepEqual(
    commands.filter((name) => !read('docs/cli.md').includes(`| \`${name}\``)),
    [],
  );
  const flags = commands.flatMap((name) =>
    [...help(name).matchAll(/^ +(?:-\w, )?(--[a-z-]+)/gm)].map(([, flag]) => flag),
  );
  const manual = pages.map(read).join('');
  assert.deepEqual(
    flags.filter((flag) => !['--help', '--output'].includes(flag) && !manual.includes(flag)),
    [],
  );
});
