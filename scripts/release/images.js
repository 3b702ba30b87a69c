// What is in each of Fitout's images.

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { root } from '../lib/tools.js';
import { inScratchFolder, tarOf, writeTar } from './archive.js';
import { addBase, addImage, addIndex, emptyImage } from './oci.js';
import { LICENSE, VERSION } from './version.js';

/**
 * @typedef {import('./archive.js').Entry} Entry
 * @typedef {object} Recipe
 * @property {string} name
 * @property {(architecture: string) => Entry[] | undefined} files Nothing, if its program was not built for that one.
 * @property {import('./oci.js').Settings} settings
 */

const ARCHITECTURES = ['amd64', 'arm64'];

/** By the name of the image. The bundle has none. @type {Record<string, string>} */
export const DEFAULT_BASES = {
  'fitout-controller': 'docker.io/library/node:22-slim',
  'fitout-console-plugin': 'registry.access.redhat.com/ubi9/nginx-124',
  // Argo CD's sidecar needs `sh`.
  fitout: 'docker.io/library/busybox:1.37-musl',
};

/** A number, so that `runAsNonRoot` can be checked. Any other user works too, as OpenShift assigns its own. */
const USER = '65532:65532';

/** @param {string} name */
const licenceOf = (name) => ({ from: join(root, 'LICENSE'), to: `usr/share/licenses/${name}/LICENSE` });

/** Mozilla's, as PEM. The module that the Wasm's build writes has them in one string, a line for each. */
function publicRoots() {
  const module = readFileSync(join(root, 'pkg/wasm/public-roots.js'), 'utf8');
  const roots = /"(.+)\\n"/.exec(module)?.[1]?.split('\\n') ?? [];
  return roots.map((base64) => new X509Certificate(Buffer.from(base64, 'base64')).toString()).join('');
}

/** The controller and `fitout-admission`. @returns {Recipe} */
export const controllerImage = () => ({
  name: 'fitout-controller',
  files: () =>
    ['LICENSE', 'package.json', 'pkg/dist/controller.js', 'pkg/dist/admission.js', 'pkg/wasm/fitout_bg.wasm'].map(
      (path) => ({ from: join(root, path), to: `opt/fitout/${path}` }),
    ),
  settings: {
    User: USER,
    // Each helper thread of V8 keeps about 8 MiB once it has compiled something, and one is enough.
    Env: ['NODE_OPTIONS=--v8-pool-size=1'],
    ExposedPorts: { '8080/tcp': {} },
    Entrypoint: ['node', '/opt/fitout/pkg/dist/controller.js'],
  },
});

/** Its Deployment gives nginx the command and the configuration. @returns {Recipe} */
export const consoleImage = () => ({
  name: 'fitout-console-plugin',
  files: () => [
    { from: join(root, 'js/console-plugin/dist'), to: 'usr/share/fitout' },
    licenceOf('fitout-console-plugin'),
  ],
  settings: { User: '1001', ExposedPorts: { '9443/tcp': {} } },
});

/**
 * @param {Record<string, string>} programs Their paths, by platform, such as `linux-amd64`.
 * @returns {Recipe}
 */
export const commandLineImage = (programs) => ({
  name: 'fitout',
  files(architecture) {
    const from = programs[`linux-${architecture}`];
    if (!from) return undefined;
    // busybox trusts no CA. The program reads every file in this folder, so those of another base still count.
    const roots = { text: publicRoots(), to: 'etc/ssl/certs/fitout-public-roots.pem' };
    return [{ from, to: 'usr/local/bin/fitout', isProgram: true }, roots, licenceOf('fitout')];
  },
  settings: { User: USER, Entrypoint: ['/usr/local/bin/fitout'] },
});

/** @param {string} bundle The folder with OLM's `manifests` and `metadata`. @returns {Recipe} */
export function bundleImage(bundle) {
  const { annotations } = /** @type {{ annotations: Record<string, string | number | boolean> }} */ (
    load(readFileSync(join(bundle, 'metadata/annotations.yaml'), 'utf8'))
  );
  const labels = Object.fromEntries(Object.entries(annotations).map(([name, value]) => [name, String(value)]));
  return {
    name: 'fitout-operator-bundle',
    files: () => ['manifests', 'metadata'].map((to) => ({ from: join(bundle, to), to })),
    settings: { User: USER, Labels: labels },
  };
}

/**
 * Writes `folder/NAME-VERSION.oci.tar`, an OCI layout with each architecture that the base and the recipe allow.
 * With none it writes nothing, and gives no `image`.
 * @param {Recipe} recipe
 * @param {{ folder: string, registry: string, base?: string | undefined }} options With no base, it is from scratch.
 */
export function buildImage({ name, files, settings }, { folder, registry, base }) {
  const labels = {
    'org.opencontainers.image.title': name,
    'org.opencontainers.image.version': VERSION,
    'org.opencontainers.image.licenses': LICENSE,
    ...settings.Labels,
  };
  return inScratchFolder((layout) => {
    /** @type {string[]} */
    const leftOut = [];
    const manifests = ARCHITECTURES.flatMap((architecture) => {
      const entries = files(architecture);
      const below = entries && (base ? addBase(layout, base, architecture) : emptyImage(architecture));
      if (below) return [addImage(layout, below, tarOf(entries), { ...settings, Labels: labels })];
      const reason = entries ? 'its base has no such architecture' : `there is no program for linux-${architecture}`;
      leftOut.push(`the image ${name} for ${architecture}: ${reason}`);
      return [];
    });
    if (manifests.length === 0) return { leftOut };

    const file = `${name}-${VERSION}.oci.tar`;
    const digest = addIndex(layout, manifests, `${registry}/${name}`, VERSION);
    writeTar(layout, join(folder, file));
    const architectures = manifests.map(({ platform }) => platform.architecture);
    return { image: { name, reference: `${registry}/${name}:${VERSION}`, digest, file, architectures, base }, leftOut };
  });
}
