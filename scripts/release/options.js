// The command line of `npm run release`.

import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Failure } from '../lib/run.js';
import { root } from '../lib/tools.js';
import { DEFAULT_BASES } from './images.js';

const DEFAULT_FOLDER = join(root, 'dist');

const USAGE = `usage: npm run release -- [OPTIONS]

  --registry REGISTRY  where the images will be, such as quay.io/example (default: localhost)
  --base IMAGE=BASE    another base for an image: a reference, oci:FOLDER or oci-archive:FILE
  --programs FOLDER    take the programs from \`npm run build:programs\` instead of compiling them
  --images-only        only the images and the install forms; the image of the program needs --programs
  --out FOLDER         where to write (default: dist)`;

/** A host, and then perhaps a port and a path. */
const REGISTRY = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d+)?(\/[a-z0-9]([a-z0-9._-]*[a-z0-9])?)*$/;

/** @param {string[]} args */
function parse(args) {
  const options = /** @type {const} */ ({
    registry: { type: 'string', default: 'localhost' },
    base: { type: 'string', multiple: true },
    programs: { type: 'string' },
    'images-only': { type: 'boolean', default: false },
    out: { type: 'string', default: DEFAULT_FOLDER },
  });
  try {
    return parseArgs({ args, options }).values;
  } catch (error) {
    throw new Failure(`${error instanceof Error ? error.message : String(error)}\n${USAGE}`);
  }
}

/** @param {string[]} choices */
function readBases(choices) {
  const bases = { ...DEFAULT_BASES };
  for (const choice of choices) {
    const [, name = '', base = ''] = /^([^=]+)=(.+)$/.exec(choice) ?? [];
    if (!Object.hasOwn(bases, name)) {
      const names = Object.keys(bases).join(', ');
      throw new Failure(`\`--base ${choice}\` names no image\nhelp: write IMAGE=BASE, where IMAGE is one of ${names}`);
    }
    bases[name] = base;
  }
  return bases;
}

/** @param {string[]} args */
export function readOptions(args) {
  const { registry, base = [], programs, out, 'images-only': isImagesOnly } = parse(args);
  if (!REGISTRY.test(registry)) {
    throw new Failure(`\`${registry}\` is not a registry\nhelp: write it in lowercase, as in quay.io/example`);
  }
  const folder = resolve(out);
  // A release replaces its folder.
  const held = existsSync(folder) ? readdirSync(folder) : [];
  if (folder !== DEFAULT_FOLDER && held.length > 0 && !held.includes('release.json')) {
    throw new Failure(`${folder} is neither empty nor an earlier release\nhelp: empty it, or name another with --out`);
  }
  return { registry, bases: readBases(base), programs, folder, isImagesOnly };
}
