// Images for a machine with no public registry, made from its own programs.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { node, root, toolsDir, which } from '../../scripts/lib/tools.js';
import { run } from '../cluster/harness/processes.js';
import * as site from '../registry/site.js';
import { pushImage } from '../registry/stock.js';

export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
const STORAGE = ['--root', join(site.home, 'buildah'), '--storage-driver', 'vfs'];
const buildah = async (...args) => (await run('buildah', [...STORAGE, ...args], { cwd: root })).trim();

function copyInto(folder, from, to) {
  mkdirSync(dirname(join(folder, to)), { recursive: true });
  copyFileSync(from, join(folder, to));
}

/** busybox, and at most one program with the libraries that it loads. */
async function baseImage(name, program, entrypoint) {
  const container = await buildah('from', 'scratch');
  const folder = await buildah('mount', container);
  copyInto(folder, which('busybox'), 'bin/busybox');
  for (const applet of ['sh', 'sleep', 'test']) symlinkSync('busybox', join(folder, 'bin', applet));
  // No two images share a layer, so a node that runs one has pulled it.
  writeFileSync(join(folder, 'name'), name);
  if (program) {
    copyInto(folder, program, join('usr/local/bin', program.split('/').at(-1)));
    for (const library of execFileSync('ldd', [program], { encoding: 'utf8' }).match(/\/\S+/g)) {
      const isConda = library.includes('/.tools/');
      copyInto(folder, library, isConda ? join('usr/local/lib', library.split('/').at(-1)) : library);
    }
  }
  const settings = ['--env', 'PATH=/usr/local/bin:/bin', '--env', 'LD_LIBRARY_PATH=/usr/local/lib'];
  if (entrypoint) settings.push('--entrypoint', JSON.stringify(entrypoint));
  await buildah('config', ...settings, container);
  await buildah('commit', '--rm', container, name);
}

function push(image, to) {
  const certificates = dirname(site.write('registry-ca/ca.crt', site.authority.cert));
  return buildah(
    'push',
    '--cert-dir',
    certificates,
    '--creds',
    `${site.USER}:${site.PASSWORD}`,
    image,
    `docker://${to}`,
  );
}

/** Pushes `PATH:1`, for this machine and for another architecture. It runs, and ends with success. */
export async function pushForTwoPlatforms(registry, path) {
  await baseImage(path, undefined, ['test', '-s', '/name']);
  await push(path, `${registry.host}/${path}:1`);
  const { body, headers } = await registry.ask('GET', `/v2/${path}/manifests/1`);
  const own = { mediaType: headers['content-type'], digest: site.digestOf(body), size: body.length };
  const other = await pushImage(registry, path, undefined, { architecture: 's390x' });
  const manifests = [other, { ...own, platform: { os: 'linux', architecture: ARCHITECTURE } }];
  await registry.pushManifest(path, '1', { mediaType: site.INDEX, manifests });
  return { other };
}

/** Builds Fitout's two images from their Containerfiles on stand-in bases, and fills the registry. */
export async function pushImages(host) {
  await baseImage('pause', undefined, ['sleep', '2147483647']);
  await baseImage('exits', undefined, ['sh', '-c', 'sleep 5; exit 1']);
  await baseImage('docker.io/library/node:22-slim', node(22));
  await baseImage('registry.access.redhat.com/ubi9/nginx-124', join(toolsDir, 'nginx/sbin/nginx'));
  const build = ['bud', '--isolation', 'chroot', '--pull-never', '--tag'];
  await buildah(...build, 'controller', '.');
  await buildah(...build, 'console', '--file', 'deploy/console/Containerfile', 'js/console-plugin/dist');

  for (const [image, path] of [
    ['pause', 'pause:1'],
    ['pause', 'mirror/starter:2.25.3'],
    ['pause', 'mirror/starter:fixed'],
    ['exits', 'mirror/starter:exits'],
    ['docker.io/library/node:22-slim', 'mirror/node:22'],
    ['controller', 'fitout-controller:test'],
    ['console', 'fitout-console-plugin:test'],
  ]) {
    await push(image, `${host}/${path}`);
  }
}
