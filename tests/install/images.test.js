// The image builder, on bases in a layout and in a real registry. skopeo and tar read what it writes.

import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { chmodSync, mkdtempSync, readFileSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root, toolEnv } from '../../scripts/lib/tools.js';
import { tarOf } from '../../scripts/release/archive.js';
import { pinBase } from '../../scripts/release/bases.js';
import { buildImage, bundleImage, commandLineImage, controllerImage } from '../../scripts/release/images.js';
import { addImage, addIndex, emptyImage } from '../../scripts/release/oci.js';
import { VERSION } from '../../scripts/release/version.js';
import * as site from '../registry/site.js';
import { openImage, skopeo } from './open-image.js';

const newFolder = () => mkdtempSync(join(site.home, 'folder-'));
const programs = { 'linux-amd64': site.write('amd64', 'for amd64'), 'linux-arm64': site.write('arm64', 'for arm64') };

function baseFor(...architectures) {
  const layout = newFolder();
  const settings = { User: 'root', Env: ['PATH=/bin', 'NODE_OPTIONS=old'], Cmd: ['node'], Labels: { vendor: 'base' } };
  const images = architectures.map((name) =>
    addImage(layout, emptyImage(name), tarOf([{ text: name, to: 'base' }]), settings),
  );
  addIndex(layout, images, 'localhost/base', '1');
  return `oci:${layout}`;
}

function build(recipe, base, registry = 'localhost') {
  const folder = newFolder();
  const { image, leftOut } = buildImage(recipe, { folder, registry, base });
  return { ...image, leftOut, path: image && join(folder, image.file) };
}

test('each architecture gets its own base and its own program', () => {
  const { path, reference, leftOut } = build(commandLineImage(programs), baseFor('amd64', 'arm64'), 'quay.example/us');
  assert.deepEqual([reference, leftOut], [`quay.example/us/fitout:${VERSION}`, []]);
  for (const architecture of ['amd64', 'arm64']) {
    const { read, config } = openImage(path, architecture);
    assert.equal(config.architecture, architecture);
    assert.deepEqual([read('base'), read('usr/local/bin/fitout')], [architecture, `for ${architecture}`]);
  }
});

test("the controller's image keeps its base's settings, but for the user and the command", () => {
  const { config, folder } = openImage(build(controllerImage(), baseFor('amd64')).path, 'amd64');
  const { User, Env, Entrypoint, Cmd, Labels } = config.config;
  assert.deepEqual([User, Cmd, Labels.vendor], ['65532:65532', undefined, 'base']);
  assert.deepEqual(Env, ['PATH=/bin', 'NODE_OPTIONS=--v8-pool-size=1']);
  assert.deepEqual(Entrypoint, ['node', '/opt/fitout/pkg/dist/controller.js']);
  for (const path of ['pkg/dist/controller.js', 'pkg/dist/admission.js', 'pkg/wasm/fitout_bg.wasm']) {
    assert.ok(readFileSync(join(folder, 'opt/fitout', path)).equals(readFileSync(join(root, path))), path);
  }
});

test("the program's image trusts the public roots", () => {
  const { read } = openImage(build(commandLineImage(programs), baseFor('amd64')).path, 'amd64');
  const roots = read('etc/ssl/certs/fitout-public-roots.pem').split(/(?=-----BEGIN)/);
  assert.ok(roots.some((pem) => new X509Certificate(pem).subject.includes('CN=ISRG Root X1')));
});

test("neither the umask nor a file's time or mode changes an image, and any user can run it", (t) => {
  const base = baseFor('amd64');
  const from = site.write('private', 'for amd64');
  const first = build(commandLineImage({ 'linux-amd64': from }), base);
  chmodSync(from, 0o600);
  utimesSync(from, 1e9, 1e9);
  const umask = process.umask(0o077);
  t.after(() => process.umask(umask));
  const second = build(commandLineImage({ 'linux-amd64': from }), base);
  assert.equal(second.digest, first.digest);
  assert.ok(readFileSync(second.path).equals(readFileSync(first.path)));

  const { listing } = openImage(second.path, 'amd64');
  assert.match(listing.join('\n'), /^-rwxr-xr-x .* usr\/local\/bin\/fitout$/m);
  for (const line of listing) assert.match(line, /^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) 0\/0 .* 1970-01-01 00:00 /);
  assert.notEqual(build(commandLineImage({ 'linux-amd64': programs['linux-arm64'] }), base).digest, first.digest);
});

test('it says which architecture it left out, and why', () => {
  const noBase = 'the image fitout for arm64: its base has no such architecture';
  const noProgram = 'the image fitout for amd64: there is no program for linux-amd64';
  const one = build(commandLineImage(programs), baseFor('amd64', 's390x'));
  assert.deepEqual([one.architectures, one.leftOut], [['amd64'], [noBase]]);
  const none = build(commandLineImage({ 'linux-arm64': programs['linux-arm64'] }), baseFor('amd64'));
  assert.deepEqual([none.path, none.leftOut], [undefined, [noProgram, noBase]]);
});

test("the bundle's image holds only the bundle, and has its annotations as labels", () => {
  site.write('olm/manifests/csv.yaml', 'kind: ClusterServiceVersion');
  const annotations = site.write('olm/metadata/annotations.yaml', 'annotations:\n  example.com/package.v1: fitout\n');
  const { path, architectures } = build(bundleImage(dirname(dirname(annotations))));
  assert.deepEqual(architectures, ['amd64', 'arm64']);
  const { config, listing } = openImage(path, 'arm64');
  assert.equal(config.rootfs.diff_ids.length, 1);
  assert.equal(config.config.Labels['example.com/package.v1'], 'fitout');
  assert.deepEqual(
    listing.map((line) => line.split(' ').at(-1)),
    ['manifests/', 'manifests/csv.yaml', 'metadata/', 'metadata/annotations.yaml'],
  );
});

test('a base in a registry is pinned, and the image keeps its digest when it is pushed', async (t) => {
  const registry = await site.Registry.start('registry', { isOpen: true });
  t.after(() => registry.stop());
  Object.assign(toolEnv, site.isolatedEnv(), { SSL_CERT_FILE: site.caFile });
  const repository = `${registry.host}/base`;
  // One architecture in Docker's format, with no index.
  skopeo('--override-arch=amd64', 'copy', '--format=v2s2', baseFor('amd64'), `docker://${repository}:1`);
  const digest = (await registry.call('HEAD', '/v2/base/manifests/1'))['docker-content-digest'];
  const base = pinBase(`${repository}:1`);
  assert.equal(base, `${repository}@${digest}`);
  await registry.pushIndex('base', '1');
  assert.equal(pinBase(`${repository}:1@${digest}`), base);
  assert.throws(() => pinBase(`${repository}:2`), /cannot read the base .*manifest unknown/s);

  const image = build(commandLineImage(programs), base, registry.host);
  assert.deepEqual(image.architectures, ['amd64']);
  assert.equal(openImage(image.path, 'amd64').read('base'), 'amd64');
  skopeo('copy', '--all', '--preserve-digests', `oci-archive:${image.path}`, `docker://${image.reference}`);
  assert.equal((await registry.call('HEAD', `/v2/fitout/manifests/${VERSION}`))['docker-content-digest'], image.digest);
});
