// Measures CPU time (user and system, all threads), which a busy machine disturbs less than the clock.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure, run } from '../../scripts/lib/run.js';
import { which } from '../../scripts/lib/tools.js';
import { median } from './quantile.js';

/** @typedef {[string, ...string[]]} Command */

/** @typedef {(repeats: number) => number | Promise<number>} Cost The milliseconds that so many repetitions take. */

const SAMPLES = 15;
/** A sample repeats quick work until it has taken about this long, as the clocks count in milliseconds. */
const SAMPLE_MS = 200;
/** Work that is slower than this gets five samples. */
const SLOW_MS = 1000;

/**
 * The median time of one repetition of each. They take turns, so that a machine whose speed drifts slows both alike.
 * @param {Cost} one
 * @param {Cost} other
 * @returns {Promise<[number, number]>}
 */
export async function inTurns(one, other) {
  /** @param {Cost} cost */
  async function prepare(cost) {
    const once = await cost(1);
    return { cost, once, repeats: Math.ceil(SAMPLE_MS / Math.max(once, 1)), samples: /** @type {number[]} */ ([]) };
  }
  const [first, second] = [await prepare(one), await prepare(other)];
  for (let left = Math.max(first.once, second.once) > SLOW_MS ? 5 : SAMPLES; left > 0; left--) {
    for (const { cost, repeats, samples } of [first, second]) samples.push((await cost(repeats)) / repeats);
  }
  return [median(first.samples), median(second.samples)];
}

/** A call in this process, once the engine has optimised it. @param {() => unknown} work @returns {Promise<Cost>} */
export async function warmCost(work) {
  /** @param {number} repeats */
  async function cost(repeats) {
    const before = process.cpuUsage();
    for (let done = 0; done < repeats; done++) await work();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  }
  for (let spent = 0; spent < 3000;) spent += await cost(5);
  return cost;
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
 * A whole process. Node cannot read a child's CPU time, and bash can.
 * @param {Command} command
 * @param {string} cwd
 * @returns {Cost}
 */
export function processCost(command, cwd) {
  const script = `export LC_ALL=C; TIMEFORMAT='%3U %3S'; { time for ((i = $0; i > 0; i--)); do "$@" &>/dev/null || exit; done; } 2>&1`;
  return (repeats) => {
    const seconds = outputOf(['bash', '-c', script, String(repeats), ...command], cwd).split(' ');
    return seconds.reduce((sum, part) => sum + Number(part) * 1000, 0);
  };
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
 * @param {[name: string, cost: Cost]} ours
 * @param {[name: string, cost: Cost]} peer
 * @param {number} share
 * @returns {Promise<import('../run.js').Row[]>}
 */
export async function beside([ourName, ourCost], [peerName, peerCost], share) {
  const [ourTime, peerTime] = await inTurns(ourCost, peerCost);
  const ratio = peerTime / ourTime;
  return [
    { what: ourName, figure: ms(ourTime) },
    { what: peerName, figure: ms(peerTime) },
    { what: 'ratio', figure: `1/${ratio.toFixed(1)}`, target: `under 1/${share}`, met: ratio > share },
  ];
}
