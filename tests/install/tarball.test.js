import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { run } from '../../scripts/lib/run.js';
import { node, NODE_VERSIONS, root, tool, which } from '../../scripts/lib/tools.js';
import { launchChromium, newPage, serve } from '../support/browser.js';
import { assertFitted, newProject, scratchFolder, userEnv } from './project.js';

const project = newProject();
const inProject = (program, ...args) => run(program, args, { cwd: project, env: userEnv, stdio: 'pipe' });
let packed;

before(() => {
  [packed] = JSON.parse(inProject('npm', 'pack', root, '--ignore-scripts', '--json'));
  // With only Node on PATH, and offline, an install that needed Rust or another package would fail.
  const onlyNode = scratchFolder();
  symlinkSync(process.execPath, join(onlyNode, 'node'));
  const args = ['install', '--offline', '--no-audit', `./${packed.filename}`];
  run(which('npm'), args, { cwd: project, env: { ...userEnv, PATH: onlyNode }, stdio: 'pipe' });
});

test('the tarball holds one .wasm, which is the one that was built, and no source', () => {
  const paths = packed.files.map(({ path }) => path);
  assert.deepEqual(paths.filter((path) => !/^pkg\/(dist|wasm)\//.test(path)).sort(), [
    'LICENSE',
    'README.md',
    'package.json',
  ]);
  const [wasm, ...others] = paths.filter((path) => path.endsWith('.wasm'));
  assert.deepEqual(others, []);
  assert.ok(readFileSync(join(project, 'node_modules/fitout', wasm)).equals(readFileSync(join(root, wasm))));
});

test('it brings in no other package', () => {
  assert.deepEqual(
    readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.')),
    ['fitout'],
  );
});

for (const major of Object.keys(NODE_VERSIONS)) {
  test(`Node ${major} imports it`, () => {
    assertFitted(inProject(node(major), 'main.js'));
  });

  test(`Node ${major} requires it`, () => {
    const program = `require('fitout').render({ files: 1 }).then(({ ok }) => console.log(ok))`;
    assert.equal(inProject(node(major), '--input-type=commonjs', '--eval', program), 'false\n');
  });

  test(`Node ${major} starts its controller`, () => {
    assert.match(inProject(node(major), 'node_modules/.bin/fitout-controller', '--help'), /--watch-namespace/);
    assert.match(inProject(node(major), 'node_modules/.bin/fitout-admission', '--help'), /--webhook-url/);
  });
}

for (const module of ['nodenext', 'preserve']) {
  test(`its types resolve under "module": "${module}"`, () => {
    assert.equal(
      inProject(tool('tsc'), '--strict', '--noEmit', '--target', 'es2022', '--module', module, 'typed.ts'),
      '',
    );
  });
}

describe('in a browser', () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  async function assertPageFits(url) {
    const page = await newPage(browser);
    const printed = new Promise((resolve, reject) => {
      page.on('console', (message) => message.type() === 'log' && resolve(message.text()));
      page.on('pageerror', reject);
    });
    const [yaml] = await Promise.all([printed, page.goto(url)]);
    assertFitted(yaml);
  }

  async function assertSiteFits(t, folder) {
    const site = await serve(join(project, folder));
    t.after(() => site.close());
    await assertPageFits(site.origin);
  }

  test('a Vite build runs it, with no configuration', { timeout: 300_000 }, async (t) => {
    inProject(tool('vite'), 'build', '--outDir', 'vite');
    await assertSiteFits(t, 'vite');
  });

  test("Vite's development server runs it, with no configuration", { timeout: 300_000 }, async (t) => {
    const { createServer } = await import('vite');
    const server = await createServer({ root: project, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } });
    t.after(() => server.close());
    await server.listen();
    await assertPageFits(server.resolvedUrls.local[0]);
  });

  test('a webpack build runs it, with no configuration', { timeout: 300_000 }, async (t) => {
    const { default: webpack } = await import('webpack');
    const output = { path: join(project, 'webpack'), publicPath: '/' };
    const stats = await new Promise((resolve, reject) => {
      webpack({ mode: 'production', context: project, entry: './main.js', output }, (error, done) =>
        error ? reject(error) : resolve(done),
      );
    });
    assert.equal(stats.hasErrors(), false, stats.toString());
    copyFileSync(join(project, 'index.html'), join(output.path, 'index.html'));
    await assertSiteFits(t, 'webpack');
  });
});
