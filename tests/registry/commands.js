// Running the command line while this process serves it.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cli } from '../../scripts/lib/tools.js';
import { BASIC, PASSWORD, home, isolatedEnv } from './site.js';

export const TOKEN = 'issued-token';

/** Gives the status and both outputs, and checks that no credential is in them. */
export async function run(program, args, { env = {}, input = '', onStart = () => {} } = {}) {
  const ran = await new Promise((resolve) => {
    const options = { cwd: home, env: { ...isolatedEnv(), ...env } };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
    onStart(child);
    child.stdin.on('error', () => {}).end(input);
  });
  for (const secret of [PASSWORD, BASIC, TOKEN]) {
    assert.ok(!(ran.stdout + ran.stderr).includes(secret), `${secret} is in:\n${ran.stdout}${ran.stderr}`);
  }
  return ran;
}

export const fitout = (commandLine, options) => run(cli(), commandLine.trim().split(/ +/), options);

/** The entries of a lock file. */
export const entriesOf = (lock) =>
  Object.fromEntries([...lock.matchAll(/^(\S+): (\S+)$/gm)].map(([, ...pair]) => pair));

/** The status of each image in the text of `--check`. */
export const statusesOf = (text) => [...text.matchAll(/^\w+/gm)].map(([status]) => status);

export function assertSucceeds({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  return stdout;
}

export function assertFails({ status, stdout, stderr }, want) {
  assert.deepEqual([status, stdout], [1, ''], stderr);
  assert.match(stderr, want);
}
