// The steps of a release, in order.

import { mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeInstallForms } from '../lib/install-forms.js';
import { Failure, run } from '../lib/run.js';
import { root } from '../lib/tools.js';
import { sha256 } from './archive.js';
import { pinBase } from './bases.js';
import { billOfMaterials } from './bill-of-materials.js';
import { buildImage, bundleImage, commandLineImage, consoleImage, controllerImage } from './images.js';
import { packBundle, packCrate, packNpm, packPreview, packPrograms } from './packages.js';
import { buildPrograms, findPrograms } from './programs.js';
import { VERSION } from './version.js';

/** @param {string} path @param {object} value */
const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

/**
 * The install forms name the images by digest, and the bundle's image holds one of those forms.
 * @param {string} folder
 * @param {string} registry
 * @param {Record<string, string>} bases
 * @param {Record<string, string>} programs
 */
function buildImagesAndForms(folder, registry, bases, programs) {
  /** @param {import('./images.js').Recipe} recipe */
  const build = (recipe) => buildImage(recipe, { folder, registry, base: bases[recipe.name] });
  const results = [controllerImage(), consoleImage()].map(build);
  const digests = results.map(({ image, leftOut }) => {
    if (!image) throw new Failure(`cannot build ${leftOut.join(', nor ')}\nhelp: name another with --base IMAGE=BASE`);
    return /** @type {const} */ ([image.name, image.digest]);
  });
  const architectures = results
    .map(({ image }) => image?.architectures ?? [])
    .reduce((shared, own) => shared.filter((it) => own.includes(it)));
  writeInstallForms(folder, { registry, digests: Object.fromEntries(digests), architectures });

  const bundle = join(folder, 'olm');
  results.push(build(bundleImage(bundle)), build(commandLineImage(programs)));
  // A release page holds files, and no folders.
  packBundle(folder, bundle);
  rmSync(bundle, { recursive: true });
  return { images: results.flatMap(({ image }) => image ?? []), leftOut: results.flatMap(({ leftOut }) => leftOut) };
}

/** @param {string} folder */
function writeChecksums(folder) {
  const names = readdirSync(folder).sort();
  const lines = names.map((name) => `${sha256(readFileSync(join(folder, name)))}  ${name}\n`);
  writeFileSync(join(folder, 'SHA256SUMS'), lines.join(''));
}

/** @param {string} folder @param {{ images: { reference: string, digest: string }[], leftOut: string[] }} release */
function report(folder, { images, leftOut }) {
  console.log(`\nFitout ${VERSION} is in ${folder}`);
  for (const name of readdirSync(folder).sort()) {
    console.log(`${String(Math.ceil(statSync(join(folder, name)).size / 1024)).padStart(8)} KiB  ${name}`);
  }
  for (const { reference, digest } of images) console.log(`built ${reference}@${digest}`);
  for (const reason of leftOut) console.log(`left out ${reason}`);
}

/** @param {ReturnType<typeof import('./options.js').readOptions>} options */
export function buildRelease({ folder, registry, isImagesOnly, ...options }) {
  // What may be refused comes before the builds, which take minutes.
  const given = options.programs ? findPrograms(options.programs) : undefined;
  const needed = Object.entries(options.bases).filter(([name]) => name !== 'fitout' || given || !isImagesOnly);
  const bases = Object.fromEntries(needed.map(([name, base]) => [name, pinBase(base)]));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  if (!isImagesOnly) packCrate(folder);

  // tsc would leave the output of a source file that is gone, and npm would pack it.
  rmSync(join(root, 'pkg/dist'), { recursive: true, force: true });
  run(process.execPath, ['scripts/build.js']);
  const { programs, leftOut } = given ?? (isImagesOnly ? { programs: {}, leftOut: [] } : buildPrograms());

  if (!isImagesOnly) {
    packPrograms(folder, programs);
    packNpm(folder);
    packPreview(folder);
    writeJson(join(folder, `fitout-${VERSION}.cdx.json`), billOfMaterials(Object.keys(programs)));
  }
  const built = buildImagesAndForms(folder, registry, bases, programs);
  const release = { version: VERSION, registry, images: built.images, leftOut: [...leftOut, ...built.leftOut] };
  writeJson(join(folder, 'release.json'), release);
  writeChecksums(folder);
  report(folder, release);
}
