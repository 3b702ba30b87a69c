// A user's project, outside the checkout.

import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { load } from 'js-yaml';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'fitout-install-')));
process.once('exit', () => rmSync(scratch, { recursive: true }));

/** A folder that lasts as long as this process. */
export const scratchFolder = () => mkdtempSync(join(scratch, 'folder-'));

/** A copy of app/, with nothing installed yet. */
export function newProject() {
  const folder = scratchFolder();
  cpSync(new URL('app', import.meta.url), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'app', private: true, type: 'module' }));
  return folder;
}

/** Checks what app/main.js printed. */
export function assertFitted(yaml) {
  const { metadata, spec } = load(yaml);
  assert.deepEqual([metadata.namespace, spec.containers[0].image], ['team-a', 'mirror.example.com/example/web:1.0']);
}

/** The environment of a user's shell: without what `npm run` and the project's scripts add. */
export const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$|CARGO_TARGET_)/.test(name))),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !/\/(\.tools|node_modules)\//.test(folder))
    .join(':'),
};
