// The image search on published projects, beside kustomize, which is given the images' names and finds fewer.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { corpus, tool } from '../../scripts/lib/tools.js';
import { folderOf, inTurns, ms, outputOf, processCost } from '../lib/measure.js';
import { releaseCli } from '../lib/subjects.js';

/** @typedef {import('../lib/measure.js').Command} Command */

const MIRROR = 'registry.internal';

/** The documents of a project, less those that repeat an object, which kustomize refuses. @param {string} folder */
function manifestsOf(folder) {
  const documents = outputOf([releaseCli(), 'render', 'manifests'], folder).split(/^---.*\n/m);
  // js-yaml refuses some of what kubectl takes, so the lines that name an object stand for its id.
  const idOf = (/** @type {string} */ text) =>
    [/^kind:.*/m, /^ {2}name:.*/m, /^ {2}namespace:.*/m].map((line) => line.exec(text)).join();
  const entries = documents.map((text) => /** @type {const} */ ([idOf(text), text]));
  return [...new Map(entries).values()].join('---\n');
}

/** @param {string} folder */
function prepare(folder) {
  const lines = readFileSync(join(folder, 'images.tsv'), 'utf8').trim().split('\n');
  const repositories = new Set(lines.map((line) => line.replace(/[:@\t].*/, '')));
  const images = [...repositories].flatMap((name) =>
    [...new Set([name, name.replace(/^docker\.io\//, '')])].map((spelling) => ({
      name: spelling,
      newName: `${MIRROR}/${name}`,
    })),
  );
  const kustomization = JSON.stringify({ resources: ['manifests.yaml'], images });
  return folderOf({ 'manifests.yaml': manifestsOf(folder), 'kustomization.yaml': kustomization });
}

/** @param {Command} command @param {string[]} folders @returns {import('../lib/measure.js').Cost} */
const costOfAll = (command, folders) => async (repeats) => {
  let total = 0;
  for (const folder of folders) total += await processCost(command, folder)(repeats);
  return total;
};

export default async function* search() {
  if (!corpus) {
    yield { what: 'published projects', figure: 'skipped: needs FITOUT_CORPUS' };
    return;
  }
  const installs = join(corpus, 'installs');
  const folders = readdirSync(installs).map((project) => prepare(join(installs, project)));
  /** @type {Command} */
  const fitout = [releaseCli(), 'render', 'manifests.yaml', '--mirror', `*=${MIRROR}`, '--disconnected'];
  /** @type {Command} */
  const kustomize = [tool('kustomize'), 'build'];
  for (const folder of folders) assert.ok(outputOf(fitout, folder).includes(MIRROR));
  const [ours, theirs] = await inTurns(costOfAll(fitout, folders), costOfAll(kustomize, folders));
  yield { what: `fitout render, ${folders.length} published projects`, figure: ms(ours) };
  yield { what: 'kustomize build, given the names', figure: ms(theirs) };
  yield { what: 'ratio', figure: `1/${(theirs / ours).toFixed(1)}` };
}
