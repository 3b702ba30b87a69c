// Which npm packages each bundler has taken code from. The builds record it, and the bill of materials reads it.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { root, targetDir } from './tools.js';

/** @param {string} workspace */
const recordOf = (workspace) => join(targetDir, 'bundled', `${workspace}.txt`);

/**
 * @param {string} workspace Such as `js/preview`.
 * @param {string[]} sources The absolute path of every file that went into its bundles.
 */
export function recordBundled(workspace, sources) {
  const folderOfPackage = /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/;
  const packages = sources.flatMap((path) => folderOfPackage.exec(relative(root, path))?.[0] ?? []);
  mkdirSync(dirname(recordOf(workspace)), { recursive: true });
  writeFileSync(recordOf(workspace), [...new Set(packages)].sort().join('\n'));
}

/** The packages' folders, from the project's root. @param {string} workspace */
export const readBundled = (workspace) => readFileSync(recordOf(workspace), 'utf8').split('\n');
