// Runs named steps and sums them up. Every step runs, whatever became of the ones before it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { wasmEnv } from './build.js';
import { installAllTools } from './install.js';
import { Failure } from './run.js';
import { root } from './tools.js';

/** @typedef {Record<string, [string, ...string[]][]>} Steps The command lines of each step, by its name. */

/** The closing lines of cargo test and wasm-bindgen-test, and of Node's runner. */
const COUNTS = {
  passed: /^test result: \w+\. (\d+) passed|^ℹ pass (\d+)$/gm,
  failed: /^test result: .* (\d+) failed|^ℹ (?:fail|cancelled) (\d+)$/gm,
  skipped: /^test result: .* (\d+) ignored|^ℹ (?:skipped|todo) (\d+)$/gm,
};

/** Shows a command's output as it comes, and keeps it. @param {[string, ...string[]]} commandLine */
async function tee([command, ...args]) {
  const child = spawn(command, args, { cwd: root, env: wasmEnv, stdio: ['ignore', 'pipe', 'inherit'] });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
    process.stdout.write(text);
    output += text;
  });
  await once(child, 'close');
  /** @param {RegExp} pattern */
  const count = (pattern) =>
    [...stripVTControlCharacters(output).matchAll(pattern)].reduce(
      (sum, match) => sum + Number(match[1] ?? match[2]),
      0,
    );
  // A lint, a build or a crashed runner fails without naming a test.
  const failed = Math.max(count(COUNTS.failed), child.exitCode === 0 ? 0 : 1);
  return { passed: count(COUNTS.passed), failed, skipped: count(COUNTS.skipped) };
}

/** Sets up, then runs the steps that the command line names, or else all. @param {Steps} steps */
export async function runSteps(steps) {
  const asked = process.argv.slice(2);
  const unknown = asked.find((name) => !(name in steps));
  if (unknown) throw new Failure(`there is no step \`${unknown}\`: expected one of ${Object.keys(steps).join(', ')}`);
  installAllTools();

  const total = { passed: 0, failed: 0, skipped: 0 };
  const summary = [];
  for (const [name, commands] of Object.entries(steps).filter(([name]) => asked.length === 0 || asked.includes(name))) {
    console.log(`\n== ${name}`);
    const [started, failedBefore] = [Date.now(), total.failed];
    for (const command of commands) {
      const counts = await tee(command);
      total.passed += counts.passed;
      total.failed += counts.failed;
      total.skipped += counts.skipped;
    }
    const verdict = total.failed === failedBefore ? 'ok' : 'FAILED';
    summary.push(`${name.padEnd(8)} ${verdict.padEnd(6)} ${Math.round((Date.now() - started) / 1000)} s`);
  }
  console.log(`\n${summary.join('\n')}\n${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
  if (total.failed > 0) process.exitCode = 1;
}
