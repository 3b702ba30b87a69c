// The crates and npm packages whose code is in a release, as CycloneDX. A scanner of the lock files would list every
// build tool too, or no npm package at all, as those that are bundled count as development dependencies.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readBundled } from '../lib/bundled.js';
import { run } from '../lib/run.js';
import { root } from '../lib/tools.js';
import { TARGETS } from './programs.js';
import { LICENSE, VERSION, readJson } from './version.js';

/**
 * @typedef {object} Component
 * @property {string} name
 * @property {string} purl
 * @property {string} [version]
 * @property {{ expression: string }[]} [licenses]
 * @property {{ alg: string, content: string }[]} [hashes]
 */

/** @param {string | undefined} expression Older crates write a slash for `OR`. */
const licensed = (expression) =>
  expression ? { licenses: [{ expression: expression.replace(/ ?\/ ?/g, ' OR ') }] } : {};

/** The C library, which is linked into the static programs. @type {Component} */
const GLIBC = { name: 'glibc', purl: 'pkg:generic/glibc', ...licensed('LGPL-2.1-or-later') };

/** @param {string} target @param {string} feature @returns {Component[]} */
function cratesIn(target, feature) {
  const lock = readFileSync(join(root, 'Cargo.lock'), 'utf8');
  const locked = lock.matchAll(/name = "(.+)"\s+version = "(.+)"\s+source = .+\s+checksum = "(.+)"/g);
  const checksums = new Map([...locked].map(([, name = '', version = '', sum = '']) => [`${name}@${version}`, sum]));
  const selection = ['--target', target, '--no-default-features', '--features', feature];
  /** @param {string[]} args */
  const tree = (...args) =>
    run('cargo', ['tree', '--locked', ...selection, '--prefix=none', '--format={p}|{l}|', ...args], { stdio: 'pipe' });
  // The public roots are shipped too, though only build.rs reads their crate.
  const roots = tree('--edges=build', '--invert=webpki-root-certs', '--depth=0');
  // Fitout's own line has a path after the version, and so does not match.
  const crates = (tree('--edges=normal,no-proc-macro') + roots).matchAll(/^(\S+) v([^\s|]+)\|(.*)\|/gm);
  return [...crates].map(([, name = '', version = '', licence]) => ({
    name,
    version,
    purl: `pkg:cargo/${name}@${encodeURIComponent(version)}`,
    ...licensed(licence),
    hashes: [{ alg: 'SHA-256', content: checksums.get(`${name}@${version}`) ?? '' }],
  }));
}

/** @param {string} workspace @returns {Component[]} */
function packagesIn(workspace) {
  return readBundled(workspace).map((folder) => {
    const { name, version, license } = /** @type {{ name: string, version: string, license?: string }} */ (
      readJson(join(root, folder, 'package.json'))
    );
    const purl = `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;
    return { name, version, purl, ...licensed(license) };
  });
}

/** It has no date and no serial number, so that it is reproducible. @param {string[]} platforms Of the programs. */
export function billOfMaterials(platforms) {
  /** What each part of Fitout holds. @type {Map<string, Component[]>} */
  const parts = new Map([['fitout.wasm', cratesIn('wasm32-unknown-unknown', 'wasm')]]);
  for (const [platform, target] of Object.entries(TARGETS).filter(([name]) => platforms.includes(name))) {
    parts.set(`fitout-${platform}`, [...cratesIn(target, 'cli'), ...(platform.startsWith('linux') ? [GLIBC] : [])]);
  }
  const hosts = ['controller', 'console-plugin', 'preview'];
  for (const host of hosts) parts.set(`fitout-${host}`, packagesIn(`js/${host}`));

  /** @param {string} name */
  const own = (name) => ({ type: 'application', 'bom-ref': name, name, version: VERSION, ...licensed(LICENSE) });
  const libraries = new Map([...parts.values()].flat().map((library) => [library.purl, library]));
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: own('fitout') },
    components: [
      ...[...parts.keys()].map(own),
      ...[...libraries.keys()].sort().map((purl) => ({ type: 'library', 'bom-ref': purl, ...libraries.get(purl) })),
    ],
    dependencies: [
      { ref: 'fitout', dependsOn: [...parts.keys()] },
      ...[...parts].map(([ref, held]) => {
        const core = hosts.some((host) => ref === `fitout-${host}`) ? ['fitout.wasm'] : [];
        return { ref, dependsOn: [...core, ...new Set(held.map(({ purl }) => purl).sort())] };
      }),
    ],
  };
}
