// Running commands from scripts, and skipping work that is already done.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { root, toolEnv } from './tools.js';

/** A failure whose message says it all, so that no stack is printed. */
export class Failure extends Error {}

/**
 * Runs a command in the project's root with the pinned tools, and returns its output if that is piped.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function run(command, args, options = {}) {
  const result = spawnSync(command, args, {
    cwd: root,
    env: toolEnv,
    stdio: 'inherit',
    maxBuffer: 2 ** 30,
    ...options,
  });
  if (result.status === 0) return String(result.output[1] ?? '');
  const cause = result.error?.message ?? String(result.output[2] ?? '');
  throw new Failure(`\`${[basename(command), ...args].join(' ')}\` failed\n${cause}`.trim());
}

/**
 * Whether `stamp` shows that its work was last finished for the same `inputs`.
 * @param {string} stamp
 * @param {string} inputs
 */
export const isDone = (stamp, inputs) => existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs;

/**
 * Does `work` unless it {@link isDone}.
 * @param {string} stamp
 * @param {string} inputs
 * @param {() => void} work
 */
export function once(stamp, inputs, work) {
  if (isDone(stamp, inputs)) return;
  rmSync(stamp, { force: true });
  work();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, inputs);
}

/** Runs a script's body, and turns a {@link Failure} into a message and exit status 1. @param {() => unknown} body */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}
