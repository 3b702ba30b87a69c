// The files that a user downloads and unpacks.

import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { run } from '../lib/run.js';
import { root, targetDir } from '../lib/tools.js';
import { tarOf } from './archive.js';
import { programName } from './programs.js';
import { VERSION } from './version.js';

const LICENCE = { from: join(root, 'LICENSE'), to: 'LICENSE' };

/** @param {string} file @param {import('./archive.js').Entry[]} entries */
const writeArchive = (file, entries) => writeFileSync(`${file}.tar.gz`, gzipSync(tarOf(entries)));

/** @param {string} folder @param {Record<string, string>} programs */
export function packPrograms(folder, programs) {
  for (const [platform, from] of Object.entries(programs)) {
    // kubectl finds a plugin by its name. One archive with a link would not unpack everywhere.
    for (const name of ['fitout', 'kubectl-fitout']) {
      const program = { from, to: programName(platform, name), isProgram: true };
      writeArchive(join(folder, `${name}-${VERSION}-${platform}`), [program, LICENCE]);
    }
  }
}

/** Cargo refuses source that is not committed. @param {string} folder */
export function packCrate(folder) {
  const name = `fitout-${VERSION}.crate`;
  run('cargo', ['package', '--locked', '--no-verify', '--quiet']);
  copyFileSync(join(targetDir, 'package', name), join(folder, name));
}

/** @param {string} folder */
export function packNpm(folder) {
  run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { stdio: 'pipe' });
}

/** @param {string} folder */
export function packPreview(folder) {
  const site = { from: join(root, 'js/preview/dist'), to: '.' };
  writeArchive(join(folder, `fitout-preview-${VERSION}`), [site, LICENCE]);
}

/** For a catalogue that takes a bundle as files. @param {string} folder @param {string} bundle */
export function packBundle(folder, bundle) {
  writeArchive(join(folder, `fitout-operator-bundle-${VERSION}`), [{ from: bundle, to: '.' }]);
}
