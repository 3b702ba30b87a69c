// Runs test files side by side. Each lane takes one file after another, and lends them all the same control plane.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Failure } from './run.js';
import { root, toolEnv } from './tools.js';

const CLUSTER_FOLDERS = ['tests/cluster/', 'tests/console/'];

/** It also ends with this process, as its input then closes. */
async function startPlane() {
  const lender = spawn(process.execPath, ['tests/cluster/harness/lend.js'], {
    cwd: root,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(lender, 'close');
  for await (const description of createInterface({ input: lender.stdout })) {
    const stop = async () => {
      lender.stdin.end();
      await closed;
    };
    return { description, stop };
  }
  throw new Failure('the control plane for the tests did not start');
}

/**
 * Prints the file's report in one piece, and gives the part about its failures if it did not pass.
 * @param {string} file
 * @param {string[]} nodeArgs
 * @param {string | undefined} plane
 */
async function runFile(file, nodeArgs, plane) {
  const env = { ...toolEnv, FITOUT_PLANE: plane };
  const child = spawn(process.execPath, nodeArgs, { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'] });
  let report = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (/** @type {string} */ text) => (report += text));
  }
  await once(child, 'close');
  console.log(`# ${file}\n${report}`);
  return child.exitCode === 0 ? undefined : report.slice(Math.max(report.lastIndexOf('✖ failing tests'), 0));
}

/**
 * Starts the files in the order given, and returns those that failed.
 * @param {string[]} files
 * @param {(file: string) => string[]} nodeArgs
 * @param {number} laneCount
 */
export async function runInLanes(files, nodeArgs, laneCount) {
  const waiting = [...files];
  /** @type {Map<string, string>} */
  const failures = new Map();
  async function runLane() {
    let plane;
    for (let file = waiting.shift(); file !== undefined; file = waiting.shift()) {
      const path = file;
      if (CLUSTER_FOLDERS.some((folder) => path.startsWith(folder))) plane ??= await startPlane();
      const failure = await runFile(file, nodeArgs(file), plane?.description);
      if (failure === undefined) continue;
      failures.set(file, failure);
      // The failure may have been the plane's, and must not spread.
      await plane?.stop();
      plane = undefined;
    }
    await plane?.stop();
  }
  await Promise.all(Array.from({ length: laneCount }, runLane));
  // Again at the end, as a long log is read from there and may be cut.
  for (const [file, failure] of failures) console.log(`# ${file}\n${failure}`);
  return [...failures.keys()];
}
