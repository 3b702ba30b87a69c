// Unpacks an image as a node would, with none of the builder's code.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { run } from '../../scripts/lib/run.js';
import { toolIn } from '../../scripts/lib/tools.js';
import { scratchFolder } from './project.js';

export const skopeo = (...args) => run(toolIn('skopeo', 'skopeo'), ['--insecure-policy', ...args], { stdio: 'pipe' });
const tar = (...args) => run('tar', args, { stdio: 'pipe' });

/** Gives the configuration, the folder with its files, and tar's listing of the top layer. */
export function openImage(archive, architecture) {
  const [blobs, folder] = [scratchFolder(), scratchFolder()];
  skopeo('--override-arch', architecture, 'copy', `oci-archive:${archive}`, `dir:${blobs}`);
  const pathOf = ({ digest }) => join(blobs, digest.replace('sha256:', ''));
  const manifest = JSON.parse(readFileSync(join(blobs, 'manifest.json'), 'utf8'));
  const config = JSON.parse(readFileSync(pathOf(manifest.config), 'utf8'));
  const layers = manifest.layers.map(pathOf);
  const unpackedDigest = (path) =>
    createHash('sha256')
      .update(gunzipSync(readFileSync(path)))
      .digest('hex');
  assert.deepEqual(
    config.rootfs.diff_ids,
    layers.map((path) => `sha256:${unpackedDigest(path)}`),
  );
  for (const layer of layers) tar('-xpf', layer, '-C', folder);
  chmodSync(folder, 0o755);
  const listing = tar('--utc', '-tvf', layers.at(-1)).trim().split('\n');
  return { config, folder, listing, read: (path) => readFileSync(join(folder, path), 'utf8') };
}
