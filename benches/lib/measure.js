// Measures CPU time (user and system, all threads), which a busy machine disturbs less than the clock.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure, run } from '../../scripts/lib/run.js';
import { which } from '../../scripts/lib/tools.js';

/** @typedef {[string, ...string[]]} Command */

const SAMPLES = 7;
/** A sample repeats quick work until it has taken about this long, as the clocks count in milliseconds. */
const SAMPLE_MS = 200;
/** Work that is slower than this gets three samples. */
const SLOW_MS = 1000;

/** The median cost of one repetition. @param {(repeats: number) => number | Promise<number>} cost */
async function sample(cost) {
  const first = await cost(1);
  const repeats = Math.ceil(SAMPLE_MS / Math.max(first, 1));
  const samples = [];
  while (samples.length < (first > SLOW_MS ? 3 : SAMPLES)) samples.push((await cost(repeats)) / repeats);
  return samples.sort((a, b) => a - b)[samples.length >> 1] ?? NaN;
}

/** Milliseconds for a call in this process, once the engine has optimised it. @param {() => unknown} work */
export async function warmTime(work) {
  /** @param {number} repeats */
  async function cost(repeats) {
    const before = process.cpuUsage();
    for (let done = 0; done < repeats; done++) await work();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  }
  for (let spent = 0; spent < 3000;) spent += await cost(5);
  return sample(cost);
}

const scratch = mkdtempSync(join(tmpdir(), 'fitout-bench-'));
process.once('exit', () => rmSync(scratch, { recursive: true }));

/** A folder that lasts as long as this process. @param {Record<string, string>} files */
export function folderOf(files) {
  const folder = mkdtempSync(join(scratch, 'input-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/**
 * @param {Command} command
 * @param {string} cwd
 */
export const outputOf = ([program, ...args], cwd) => run(program, args, { cwd, stdio: 'pipe' });

/**
 * Milliseconds for a whole process. Node cannot read a child's CPU time, and bash can.
 * @param {Command} command
 * @param {string} cwd
 */
export function processTime(command, cwd) {
  const script = `export LC_ALL=C; TIMEFORMAT='%3U %3S'; { time for ((i = $0; i > 0; i--)); do "$@" &>/dev/null || exit; done; } 2>&1`;
  return sample((repeats) => {
    const seconds = outputOf(['bash', '-c', script, String(repeats), ...command], cwd).split(' ');
    return seconds.reduce((sum, part) => sum + Number(part) * 1000, 0);
  });
}

/**
 * A process's peak resident memory, in MiB.
 * @param {Command} command
 * @param {string} cwd
 */
export function peakMemory(command, cwd) {
  const time = which('gtime') ?? which('time');
  if (!time)
    throw new Failure('GNU time is needed to measure memory\nhelp: install the package `time` (Homebrew: `gnu-time`)');
  const report = join(folderOf({}), 'kibibytes');
  outputOf([time, '--format=%M', `--output=${report}`, ...command], cwd);
  return Number(readFileSync(report, 'utf8')) / 1024;
}

/** @param {number} milliseconds */
export const ms = (milliseconds) => `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;

/** @param {number} mebibytes */
export const mib = (mebibytes) => `${mebibytes.toFixed(1)} MiB`;

/**
 * The rows that set Fitout's time beside a peer's. The target is to need under 1/`share` of it.
 * @param {[name: string, time: number]} ours
 * @param {[name: string, time: number]} peer
 * @param {number} share
 * @returns {import('../run.js').Row[]}
 */
export function beside([ourName, ourTime], [peerName, peerTime], share) {
  const ratio = peerTime / ourTime;
  return [
    { what: ourName, figure: ms(ourTime) },
    { what: peerName, figure: ms(peerTime) },
    { what: 'ratio', figure: `1/${ratio.toFixed(1)}`, target: `under 1/${share}`, met: ratio > share },
  ];
}
