// Peak memory at 10,000 objects.

import { JOB_ARGS, jobFiles, jobRequest } from '../lib/job.js';
import { folderOf, mib, outputOf, peakMemory } from '../lib/measure.js';
import { PACKAGE_ENTRY, releaseCli, releasePackage } from '../lib/subjects.js';

const LIMIT = 150;

/** A Wasm memory never shrinks, so it is read in a process that has done nothing else. */
const IN_FRESH_WASM = `
  import { readFileSync } from 'node:fs';
  import { render } from '${PACKAGE_ENTRY}';
  import instantiate from '${new URL('../wasm/fitout.js', PACKAGE_ENTRY).href}';
  const { ok } = await render(JSON.parse(readFileSync('request.json', 'utf8')));
  if (!ok) throw new Error('the render failed');
  console.log((await instantiate()).memory.buffer.byteLength / 2 ** 20);
`;

/**
 * @param {string} what
 * @param {number} used
 */
const row = (what, used) => ({ what, figure: mib(used), target: `under ${LIMIT} MiB`, met: used < LIMIT });

export default async function* memory() {
  const files = jobFiles(10_000);
  const folder = folderOf({ ...files, 'request.json': JSON.stringify(jobRequest(files)), 'render.mjs': IN_FRESH_WASM });
  yield { what: '10,000 objects, as text', figure: mib(files['manifests.yaml'].length / 2 ** 20) };
  yield row('fitout render, peak resident', peakMemory([releaseCli(), ...JOB_ARGS], folder));
  await releasePackage();
  yield row("render(), the Wasm's memory", Number(outputOf([process.execPath, 'render.mjs'], folder)));
}
