// npm run test:cold: the checks that build from nothing, each taking minutes. They use the last commit.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { installBuildTools } from '../../scripts/lib/install.js';
import { run } from '../../scripts/lib/run.js';
import { root, toolsDir } from '../../scripts/lib/tools.js';
import { assertFitted, newProject, scratchFolder, userEnv } from './project.js';

const WASM = 'pkg/wasm/fitout_bg.wasm';
const repository = pathToFileURL(root).href.replace(/\/$/, '');
const inFolder = (cwd, program, ...args) => run(program, args, { cwd, env: userEnv, stdio: 'pipe' });

function freshClone(name) {
  const folder = join(scratchFolder(), name);
  inFolder(root, 'git', 'clone', '--quiet', repository, folder);
  return folder;
}

function assertCargoInstalls(...source) {
  const home = scratchFolder();
  inFolder(home, 'cargo', 'install', '--root', home, ...source);
  const yaml = inFolder(home, join(home, 'bin/fitout'), 'render', join(root, 'examples/llama-stack'));
  assert.match(yaml, /^kind: Deployment$/m);
}

test('cargo installs it from a git URL', () => {
  assertCargoInstalls('--locked', '--git', repository, 'fitout');
});

test('cargo installs it from what `cargo package` makes', () => {
  const clone = freshClone('fitout');
  inFolder(clone, 'cargo', 'package', '--locked', '--no-verify');
  const packages = join(clone, 'target/package');
  const crate = readdirSync(packages).find((name) => name.endsWith('.crate'));
  const unpacked = scratchFolder();
  inFolder(unpacked, 'tar', '--extract', '--strip-components=1', '--file', join(packages, crate));
  assertCargoInstalls('--path', unpacked);
});

test('npm installs it from a git URL, with no tool cached', () => {
  const project = newProject();
  inFolder(project, 'npm', 'install', `git+${repository}`);
  assert.deepEqual(
    readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.')),
    ['fitout'],
  );
  assertFitted(inFolder(project, process.execPath, 'main.js'));
  assert.match(inFolder(project, 'node_modules/.bin/fitout-controller', '--help'), /--watch-namespace/);
});

test('the .wasm is identical when built in two folders', (t) => {
  installBuildTools();
  const [first, second] = ['one', 'another folder'].map((name) => {
    const clone = freshClone(name);
    symlinkSync(toolsDir, join(clone, '.tools'));
    inFolder(clone, 'npm', 'run', 'build:wasm');
    return createHash('sha256')
      .update(readFileSync(join(clone, WASM)))
      .digest('hex');
  });
  t.diagnostic(`SHA-256 ${first}`);
  assert.equal(second, first);
});
