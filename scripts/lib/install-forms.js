// The chart, install.yaml and the OLM bundle of a release, with its images.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { VERSION } from '../release/version.js';
import { parse, parts, print } from './manifests.js';
import { BUNDLE_ANNOTATIONS, bundleManifests } from './olm-bundle.js';
import { root, tool } from './tools.js';

/** @typedef {{ registry: string, digests: Record<string, string | undefined>, architectures?: string[] }} Images */

/**
 * By digest where that is known, as OpenShift's mirror sets redirect only those.
 * @param {object[]} objects
 * @param {Images} images
 */
function withImages(objects, { registry, digests }) {
  const published = (/** @type {string} */ _, /** @type {string} */ name) =>
    `image: ${registry}/${name}${digests[name] ? `@${digests[name]}` : `:${VERSION}`}`;
  return print(objects).replace(/image: localhost\/([a-z-]+):\S+/g, published);
}

/**
 * The images keep their tags, so that `image.tag` works as people expect.
 * @param {string} folder
 * @param {string} registry
 */
function writeChart(folder, registry) {
  const copy = mkdtempSync(join(tmpdir(), 'fitout-chart-'));
  try {
    cpSync(join(root, 'deploy/chart'), join(copy, 'fitout'), { recursive: true });
    const values = join(copy, 'fitout/values.yaml');
    writeFileSync(
      values,
      readFileSync(values, 'utf8').replaceAll('repository: localhost/', `repository: ${registry}/`),
    );
    const versions = ['--version', VERSION, '--app-version', VERSION];
    execFileSync(tool('helm'), ['package', join(copy, 'fitout'), '--destination', copy, ...versions]);
    // Helm's name for the archive is that of the npm tarball.
    cpSync(join(copy, `fitout-${VERSION}.tgz`), join(folder, `fitout-chart-${VERSION}.tgz`));
  } finally {
    rmSync(copy, { recursive: true });
  }
}

/**
 * @param {string} folder
 * @param {Images} images
 */
export function writeInstallForms(folder, images) {
  const { namespace, crds, controller, admission, console, monitoring } = parts();
  for (const name of ['manifests', 'metadata']) mkdirSync(join(folder, 'olm', name), { recursive: true });
  const head = `# Fitout ${VERSION}: kubectl apply --server-side -f install.yaml\n`;
  writeFileSync(
    join(folder, 'install.yaml'),
    head + withImages([...namespace, ...crds, ...controller, ...admission], images),
  );

  const all = parse(withImages([...crds, ...controller, ...admission, ...console, ...monitoring], images));
  for (const [name, object] of bundleManifests(all, VERSION, images.architectures ?? []))
    writeFileSync(join(folder, 'olm/manifests', name), print([object]));
  writeFileSync(join(folder, 'olm/metadata/annotations.yaml'), print([{ annotations: BUNDLE_ANNOTATIONS }]));
  writeChart(folder, images.registry);
}
