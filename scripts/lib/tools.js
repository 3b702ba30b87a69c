// Where tests and scripts find the pinned tools, the browser and what has been built.

import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const toolsDir = join(root, '.tools');
export const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');

/** The folder of real manifests, when there is one. Tests that need it are skipped without it. */
export const corpus = process.env.FITOUT_CORPUS ? resolve(process.env.FITOUT_CORPUS) : undefined;

/** The Node releases that the package is tested on, by major version. */
export const NODE_VERSIONS = { 20: '20.20.2', 22: '22.22.3' };

const pinned = [join(toolsDir, 'wasm-bindgen/bin'), join(toolsDir, 'env/bin'), join(root, 'node_modules/.bin')];

/** This process's environment. On PATH the pinned tools come first, and those that the machine lacked last. */
export const toolEnv = {
  ...process.env,
  PATH: [...pinned, process.env.PATH, join(toolsDir, 'common/bin')].join(delimiter),
};

/**
 * @param {string} name
 * @param {string[]} folders
 */
export function which(name, folders = (process.env.PATH ?? '').split(delimiter)) {
  return folders.map((folder) => resolve(folder, name)).find((path) => existsSync(path));
}

/**
 * @param {string} name
 * @param {string[]} folders
 * @param {string} fix
 */
function need(name, folders, fix) {
  const path = which(name, folders);
  if (!path) throw new Error(`${name} is not in ${folders.join(' or ')}: run \`${fix}\``);
  return path;
}

/** A pinned tool, such as `kubectl` or `etcd`. @param {string} name */
export const tool = (name) => need(name, pinned, 'npm run setup');

/** A pinned Node. @param {number | string} major */
export const node = (major) => toolIn(`node${major}`, 'node');

/**
 * A program that has a folder of its own, such as `java` in `java8`.
 * @param {string} folder
 * @param {string} name
 */
export const toolIn = (folder, name) => need(name, [join(toolsDir, folder, 'bin')], 'npm run setup');

/** The built command line. @param {'debug' | 'release'} profile */
export const cli = (profile = 'debug') =>
  need('fitout', [join(targetDir, profile)], profile === 'debug' ? 'cargo build' : 'cargo build --release');

/** Chromium or Chrome: the one that `CHROMIUM` names, else the first on PATH. */
export function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
  return process.env.CHROMIUM ?? names.map((name) => which(name)).find(Boolean);
}

/** Options for Playwright's `chromium.launch`. */
export function chromiumOptions() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('no Chromium found: install it, or set CHROMIUM to the path of Chrome');
  return { executablePath, args: ['--disable-gpu', '--disable-quic'] };
}
