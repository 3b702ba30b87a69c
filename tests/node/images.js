// Images for a machine with no public registry, made from its own programs.
import { dirname, join, relative } from 'node:path';
import { root } from '../../scripts/lib/tools.js';
import { buildImage, consoleImage, controllerImage } from '../../scripts/release/images.js';
import { VERSION } from '../../scripts/release/version.js';
import { run } from '../cluster/harness/processes.js';
import * as site from '../registry/site.js';
import { pushImage } from '../registry/stock.js';
import { ARCHITECTURE, standIn, standInBases } from '../support/bases.js';

export { ARCHITECTURE };
const LAYOUTS = join(site.home, 'layouts');

function push(image, to, ...flags) {
  const certificates = dirname(site.write('registry-ca/ca.crt', site.authority.cert));
  const access = ['--dest-cert-dir', certificates, '--dest-creds', `${site.USER}:${site.PASSWORD}`];
  const args = ['copy', '--preserve-digests', ...access, ...flags, image, `docker://${to}`];
  return run(site.skopeoPath(), args, { env: site.isolatedEnv() });
}

/** Pushes `PATH:1`, for this machine and for another architecture. It runs, and ends with success. */
export async function pushForTwoPlatforms(registry, path) {
  await push(standIn(LAYOUTS, path, { entrypoint: ['test', '-s', '/name'] }), `${registry.host}/${path}:1`);
  const { body, headers } = await registry.ask('GET', `/v2/${path}/manifests/1`);
  const own = { mediaType: headers['content-type'], digest: site.digestOf(body), size: body.length };
  const other = await pushImage(registry, path, undefined, { architecture: 's390x' });
  const manifests = [other, { ...own, platform: { os: 'linux', architecture: ARCHITECTURE } }];
  await registry.pushManifest(path, '1', { mediaType: site.INDEX, manifests });
  return { other };
}

/**
 * Fills the registry. Fitout's two images for a cluster are built as a release builds them, on stand-in bases, and
 * tagged with `test` and with the version. Gives their digests by name, as `writeInstallForms` takes them.
 */
export async function pushImages(host) {
  const bases = standInBases(LAYOUTS);
  const pause = standIn(LAYOUTS, 'pause', { entrypoint: ['sleep', '2147483647'] });
  const exits = standIn(LAYOUTS, 'exits', { entrypoint: ['sh', '-c', 'sleep 5; exit 1'] });
  for (const [image, path] of [
    [pause, 'pause:1'],
    [pause, 'mirror/starter:2.25.3'],
    [pause, 'mirror/starter:fixed'],
    [exits, 'mirror/starter:exits'],
    [bases['fitout-controller'], 'mirror/node:22'],
  ]) {
    await push(image, `${host}/${path}`);
  }

  const digests = {};
  for (const recipe of [controllerImage(), consoleImage()]) {
    const { image } = buildImage(recipe, { folder: LAYOUTS, registry: host, base: bases[recipe.name] });
    for (const tag of ['test', VERSION]) {
      await push(`oci-archive:${join(LAYOUTS, image.file)}`, `${host}/${image.name}:${tag}`, '--all');
    }
    digests[image.name] = image.digest;
  }
  return digests;
}

/** Pushes the cluster programs of another checkout, or of this one. */
export async function pushController(tree, host, tag) {
  const own = controllerImage();
  const files = () => own.files().map(({ from, to }) => ({ from: join(tree, relative(root, from)), to }));
  const base = standInBases(LAYOUTS)[own.name];
  const { image } = buildImage({ ...own, files }, { folder: LAYOUTS, registry: host, base });
  await push(`oci-archive:${join(LAYOUTS, image.file)}`, `${host}/${own.name}:${tag}`, '--all');
}
