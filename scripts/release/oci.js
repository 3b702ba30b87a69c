// Adds one layer to a base, and writes the result as an OCI layout. crane can only do that inside a registry.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { inScratchFolder, sha256 } from './archive.js';
import { fetchBase } from './bases.js';
import { readJson } from './version.js';

/**
 * @typedef {{ mediaType: string, digest: string, size: number }} Descriptor
 * @typedef {{ User?: string, Env?: string[], Entrypoint?: string[], Cmd?: string[],
 *   ExposedPorts?: Record<string, object>, Labels?: Record<string, string> }} Settings
 * @typedef {{ os: string, architecture: string, variant?: string, config?: Settings,
 *   rootfs: { type: string, diff_ids: string[] }, history?: object[] }} Config
 * @typedef {{ config: Config, layers: Descriptor[] }} Image
 */

const OCI = 'application/vnd.oci.image';
/** The time of the build would change the digest. */
const CREATED = '1970-01-01T00:00:00Z';

/** @param {string} layout @param {{ digest: string }} blob */
const blobPath = (layout, { digest }) => join(layout, 'blobs', ...digest.split(':'));

/** @param {string} layout @param {string} mediaType @param {Buffer} content @returns {Descriptor} */
function addBlob(layout, mediaType, content) {
  const blob = { mediaType, digest: `sha256:${sha256(content)}`, size: content.length };
  mkdirSync(join(layout, 'blobs/sha256'), { recursive: true });
  writeFileSync(blobPath(layout, blob), content);
  return blob;
}

/** @param {string} layout @param {string} mediaType @param {object} value */
const addJson = (layout, mediaType, value) => addBlob(layout, mediaType, Buffer.from(JSON.stringify(value)));

/** @param {string} architecture @returns {Image} */
export const emptyImage = (architecture) => ({
  config: { os: 'linux', architecture, rootfs: { type: 'layers', diff_ids: [] }, history: [] },
  layers: [],
});

/**
 * Puts a base's layers into `layout`. Gives nothing if the base is not made for this architecture.
 * @param {string} layout
 * @param {string} base
 * @param {string} architecture
 * @returns {Image | undefined}
 */
export function addBase(layout, base, architecture) {
  return inScratchFolder((fetched) => {
    if (!fetchBase(base, architecture, fetched)) return undefined;
    const { manifests } = /** @type {{ manifests: [Descriptor] }} */ (readJson(join(fetched, 'index.json')));
    const manifest = /** @type {{ config: Descriptor, layers: Descriptor[] }} */ (
      readJson(blobPath(fetched, manifests[0]))
    );
    const config = /** @type {Config} */ (readJson(blobPath(fetched, manifest.config)));
    if (config.os !== 'linux' || config.architecture !== architecture) return undefined;
    const layers = manifest.layers.map((layer) =>
      addBlob(layout, layer.mediaType, readFileSync(blobPath(fetched, layer))),
    );
    return { config, layers };
  });
}

/** Merges them as a Containerfile would. @param {Settings} base @param {Settings} own @returns {Settings} */
function mergeSettings(base, own) {
  const variables = [...(base.Env ?? []), ...(own.Env ?? [])];
  const merged = {
    ...base,
    ...own,
    Env: [...new Map(variables.map((variable) => [variable.split('=')[0], variable])).values()],
    ExposedPorts: { ...base.ExposedPorts, ...own.ExposedPorts },
    Labels: { ...base.Labels, ...own.Labels },
  };
  // The base's command would become the arguments of the new entrypoint.
  if (own.Entrypoint && !own.Cmd) delete merged.Cmd;
  return merged;
}

/**
 * Writes the image that is `base` with one more layer, and gives its entry for an index.
 * @param {string} layout
 * @param {Image} base
 * @param {Buffer} tar
 * @param {Settings} settings
 */
export function addImage(layout, base, tar, settings) {
  const { os, architecture, variant, rootfs, history } = base.config;
  const config = addJson(layout, `${OCI}.config.v1+json`, {
    ...base.config,
    created: CREATED,
    config: mergeSettings(base.config.config ?? {}, settings),
    rootfs: { ...rootfs, diff_ids: [...rootfs.diff_ids, `sha256:${sha256(tar)}`] },
    // A history must account for every layer, so a base that has none gets none.
    history: history && [...history, { created: CREATED, created_by: 'npm run release' }],
  });
  const layers = [...base.layers, addBlob(layout, `${OCI}.layer.v1.tar+gzip`, gzipSync(tar))];
  const mediaType = `${OCI}.manifest.v1+json`;
  const manifest = addJson(layout, mediaType, { schemaVersion: 2, mediaType, config, layers });
  return { ...manifest, platform: { architecture, os, variant } };
}

/**
 * Finishes a layout with one index of these images, and gives the digest of that index.
 * @param {string} layout
 * @param {Descriptor[]} manifests
 * @param {string} repository
 * @param {string} tag
 */
export function addIndex(layout, manifests, repository, tag) {
  const header = { schemaVersion: 2, mediaType: `${OCI}.index.v1+json` };
  const index = addJson(layout, header.mediaType, { ...header, manifests });
  const annotations = { 'io.containerd.image.name': `${repository}:${tag}`, 'org.opencontainers.image.ref.name': tag };
  writeFileSync(join(layout, 'index.json'), JSON.stringify({ ...header, manifests: [{ ...index, annotations }] }));
  writeFileSync(join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
  return index.digest;
}
