// Images to put in a registry, and an account of what a registry holds that owes nothing to Fitout.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { DOCKER_LIST, DOCKER_MANIFEST, INDEX, LAYER, MANIFEST, digestOf } from './site.js';

const OCI = { index: INDEX, manifest: MANIFEST, layer: LAYER, config: 'application/vnd.oci.image.config.v1+json' };
export const DOCKER = {
  index: DOCKER_LIST,
  manifest: DOCKER_MANIFEST,
  layer: 'application/vnd.docker.image.rootfs.diff.tar.gzip',
  config: 'application/vnd.docker.container.image.v1+json',
};

/** A layer that starts as gzip does, so that no tool tries to compress it. */
export const layerOf = (size) => Buffer.concat([Buffer.from([0x1f, 0x8b, 8]), randomBytes(size - 3)]);

export async function pushImage(
  registry,
  path,
  tag,
  { layers = [layerOf(999)], architecture = 'amd64', types = OCI } = {},
) {
  const settings = { architecture, os: 'linux', rootfs: { type: 'layers', diff_ids: layers.map(digestOf) } };
  const config = await registry.pushBlob(path, types.config, Buffer.from(JSON.stringify(settings)));
  const pushed = await Promise.all(layers.map((layer) => registry.pushBlob(path, types.layer, layer)));
  const manifest = await registry.pushManifest(path, tag, { mediaType: types.manifest, config, layers: pushed });
  return { ...manifest, platform: { architecture, os: 'linux' } };
}

/** An image for several architectures. `isAttested` adds a manifest for each, as BuildKit does. */
export async function pushIndex(registry, path, tag, { architectures = ['amd64', 'arm64'], isAttested, ...rest } = {}) {
  const manifests = [];
  for (const architecture of architectures) {
    const image = await pushImage(registry, path, undefined, { architecture, ...rest });
    manifests.push(image);
    if (!isAttested) continue;
    const annotations = { 'vnd.docker.reference.digest': image.digest };
    const platform = { architecture: 'unknown', os: 'unknown' };
    manifests.push({ ...(await pushImage(registry, path, undefined)), platform, annotations });
  }
  const index = await registry.pushManifest(path, tag, { mediaType: (rest.types ?? OCI).index, manifests });
  return { ...index, manifests };
}

export const tagFor = ({ digest }, suffix = '') => digest.replace(':', '-') + suffix;

export async function manifestOf(registry, path, version) {
  const { status, body } = await registry.ask('GET', `/v2/${path}/manifests/${version}`);
  return status === 200 ? { ...JSON.parse(body), digest: digestOf(body) } : undefined;
}

/** Adds a referrer, and lists it under the tag that stands in for the referrers API. */
export async function pushReferrer(registry, path, { mediaType, digest, size }, artifactType) {
  const config = await registry.pushBlob(path, 'application/vnd.oci.empty.v1+json', Buffer.from('{}'));
  const layers = [await registry.pushBlob(path, artifactType, randomBytes(99))];
  const subject = { mediaType, digest, size };
  const referrer = await registry.pushManifest(path, undefined, {
    mediaType: MANIFEST,
    artifactType,
    config,
    layers,
    subject,
  });
  const known = (await manifestOf(registry, path, tagFor(subject)))?.manifests ?? [];
  await registry.pushManifest(path, tagFor(subject), {
    mediaType: INDEX,
    manifests: [...known, { ...referrer, artifactType }],
  });
  return referrer;
}

export async function tagsOf(registry, path) {
  const { body } = await registry.ask('GET', `/v2/${path}/tags/list`);
  return (JSON.parse(body).tags ?? []).toSorted();
}

export async function repositoriesOf(registry, prefix) {
  const { body } = await registry.ask('GET', '/v2/_catalog?n=1000');
  return JSON.parse(body).repositories.filter((path) => path.startsWith(`${prefix}/`));
}

/** Pulls every byte of an image, and gives its digest. */
export async function pull(registry, path, version) {
  const manifest = await manifestOf(registry, path, version);
  assert.ok(manifest, `${path} has no ${version}`);
  for (const { digest } of manifest.manifests ?? []) assert.equal(await pull(registry, path, digest), digest);
  for (const { digest } of manifest.config ? [manifest.config, ...manifest.layers] : []) {
    assert.equal(digestOf((await registry.ask('GET', `/v2/${path}/blobs/${digest}`)).body), digest, path);
  }
  return manifest.digest;
}

/** Pulls each image of rendered manifests, and gives their digests. */
export function pullRendered(registry, yaml) {
  const images = [...yaml.matchAll(/image: "?([^/\s]+)\/([^:@]+)[^@\s]*@(sha256:\w+)/g)];
  assert.equal(images.length, yaml.match(/image: /g).length, yaml);
  return Promise.all(images.map(([, , path, digest]) => pull(registry, path, digest)));
}
