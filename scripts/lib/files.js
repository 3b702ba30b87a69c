// The project's own files, without what was fetched or built.

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './tools.js';

const GENERATED = new Set(['node_modules', 'dist', 'target']);

/**
 * Paths from the project's root, in name order.
 * @param {string} folder
 * @returns {string[]}
 */
export function filesUnder(folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => !GENERATED.has(entry.name))
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)]))
    .sort();
}
