// Archives whose bytes depend only on the names and the contents of their files.

import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Failure, run } from '../lib/run.js';

/**
 * A file, a folder or a text, and its path in an archive.
 * @typedef {({ from: string } | { text: string }) & { to: string, isProgram?: boolean }} Entry
 */

/** GNU tar's. Everything belongs to root, and anyone may read it. */
const NO_TRACE_OF_THE_MACHINE = [
  '--format=gnu',
  '--sort=name',
  '--mtime=@0',
  '--owner=0',
  '--group=0',
  '--numeric-owner',
  '--mode=a=rX,u+w,a-s',
];

/** @param {string | Buffer} content */
export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/**
 * Gives `work` an empty folder, and removes it afterwards.
 * @template T
 * @param {(folder: string) => T} work
 */
export function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'fitout-release-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Archives what `folder` holds. @param {string} folder @param {string} file */
export function writeTar(folder, file) {
  run('tar', ['--create', '--file', file, ...NO_TRACE_OF_THE_MACHINE, '-C', folder, ...readdirSync(folder).sort()]);
}

/** @param {Entry} entry @param {string} folder */
export function copyEntry(entry, folder) {
  if ('from' in entry) {
    const { from, to } = entry;
    const source = statSync(from, { throwIfNoEntry: false });
    if (!source) throw new Failure(`${from} does not exist\nhelp: run \`npm run build\``);
    if (source.isDirectory()) {
      for (const name of readdirSync(from)) copyEntry({ from: join(from, name), to: join(to, name) }, folder);
      return;
    }
  }
  const copy = join(folder, entry.to);
  mkdirSync(dirname(copy), { recursive: true });
  writeFileSync(copy, 'text' in entry ? entry.text : readFileSync(entry.from));
  // The source's own mode depends on the umask, and on how it got here.
  chmodSync(copy, entry.isProgram ? 0o755 : 0o644);
}

/** An archive of what `fill` puts into a folder. @param {(folder: string) => void} fill */
export function tarOfFolder(fill) {
  return inScratchFolder((scratch) => {
    const [folder, file] = [join(scratch, 'files'), join(scratch, 'files.tar')];
    mkdirSync(folder);
    fill(folder);
    writeTar(folder, file);
    return readFileSync(file);
  });
}

/** @param {Entry[]} entries */
export const tarOf = (entries) =>
  tarOfFolder((folder) => {
    for (const entry of entries) copyEntry(entry, folder);
  });
