// package.json has the version, and every other place that names one agrees.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { filesUnder } from '../../scripts/lib/files.js';
import { root } from '../../scripts/lib/tools.js';
import { VERSION } from '../../scripts/release/version.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const NUMBER = String.raw`(\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?)`;

/** Each number that follows `before` in these files, as `PATH: NUMBER`. */
const numbersAfter = (before, paths) =>
  paths.flatMap((path) =>
    [...read(path).matchAll(new RegExp(before.source + NUMBER, 'gm'))].map(([, number]) => `${path}: ${number}`),
  );
const yamlUnder = (folder) => filesUnder(folder).filter((path) => path.endsWith('.yaml'));

for (const [place, before, paths] of [
  ['the crate', /^name = "fitout"\s+version = "/, ['Cargo.toml', 'Cargo.lock']],
  ["npm's lock", /"name": "fitout",\s+"version": "/, ['package-lock.json']],
  ["Helm's plugin", /^version: /, ['integrations/helm/plugin.yaml']],
  ['the chart', /^(?:version|appVersion): /, ['deploy/chart/Chart.yaml']],
  ['each kustomization', /newTag: /, yamlUnder('deploy')],
  [
    'each image and file that a page or a manifest names',
    /\bfitout[a-z-]*[:-]v?/,
    [
      'README.md',
      ...filesUnder('docs').filter((path) => path.endsWith('.md')),
      ...['deploy', 'integrations'].flatMap(yamlUnder),
    ],
  ],
]) {
  test(`${place} has the version of package.json`, () => {
    const found = numbersAfter(before, paths);
    assert.notDeepEqual(found, []);
    assert.deepEqual(
      found.filter((entry) => !entry.endsWith(`: ${VERSION}`)),
      [],
    );
  });
}
