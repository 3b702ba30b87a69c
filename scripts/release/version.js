// The one version number.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../lib/tools.js';

/** Parses a JSON file. Its reader says what type it has. @param {string} path @returns {unknown} */
export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

export const { version: VERSION, license: LICENSE } = /** @type {{ version: string, license: string }} */ (
  readJson(join(root, 'package.json'))
);
