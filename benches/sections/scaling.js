// What ten times the input costs the command line.

import assert from 'node:assert/strict';
import { DIMENSIONS } from '../lib/dimensions.js';
import { folderOf, inTurns, mib, ms, outputOf, peakMemory, processCost } from '../lib/measure.js';
import { releaseCli } from '../lib/subjects.js';

const LIMIT = 12;

/**
 * @param {string} fitout
 * @param {import('../lib/dimensions.js').Dimension} dimension
 * @param {number} count
 */
function prepare(fitout, dimension, count) {
  const { files, args, proof } = dimension.input(count);
  const folder = folderOf(files);
  assert.equal(outputOf([fitout, ...args], folder).split(proof).length - 1, count, `${dimension.name} in the output`);
  return { cost: processCost([fitout, ...args], folder), memory: peakMemory([fitout, ...args], folder) };
}

/**
 * @param {string} what
 * @param {[number, number]} costs
 * @param {(cost: number) => string} show
 */
function growth(what, [small, large], show) {
  const figure = `${show(small)} → ${show(large)}, ×${(large / small).toFixed(1)}`;
  return { what, figure, target: `at most ×${LIMIT}`, met: large / small <= LIMIT };
}

export default async function* scaling() {
  const fitout = releaseCli();
  for (const dimension of DIMENSIONS) {
    const small = prepare(fitout, dimension, dimension.count);
    const large = prepare(fitout, dimension, dimension.count * 10);
    const what = `${dimension.count.toLocaleString('en')} → ${(dimension.count * 10).toLocaleString('en')} ${dimension.name}`;
    yield growth(`${what}: time`, await inTurns(small.cost, large.cost), ms);
    yield growth(`${what}: memory`, [small.memory, large.memory], mib);
  }
  const start = /** @type {[string, string]} */ ([fitout, '--version']);
  yield {
    what: 'starting the process, included above',
    figure: `${ms((await processCost(start, '.')(100)) / 100)}, ${mib(peakMemory(start, '.'))}`,
  };
}
