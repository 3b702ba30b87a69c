// npm run test:release: uses each file that `npm run release` wrote to dist/, as a user would, outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, test } from 'node:test';
import { loadAll } from 'js-yaml';
import { run } from '../../scripts/lib/run.js';
import { root, tool } from '../../scripts/lib/tools.js';
import { sha256 } from '../../scripts/release/archive.js';
import { VERSION } from '../../scripts/release/version.js';
import { ARCHITECTURE } from '../support/bases.js';
import { launchChromium, serve } from '../support/browser.js';
import { choose, openPage, openTab, settled } from '../support/pages.js';
import { openImage, skopeo } from './open-image.js';
import { assertFitted, newProject, scratchFolder, userEnv } from './project.js';

const downloads = scratchFolder();
cpSync(join(root, 'dist'), downloads, { recursive: true });
const home = scratchFolder();
cpSync(join(root, 'examples'), join(home, 'examples'), { recursive: true });

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const release = readJson(downloads, 'release.json');
const imageNamed = (name) => release.images.find((image) => image.name === name);
const inFolder = (cwd, program, ...args) => run(program, args, { cwd, env: userEnv, stdio: 'pipe' });
const RENDER = ['render', 'examples/llama-stack'];

function unpack(name, folder = scratchFolder()) {
  mkdirSync(folder, { recursive: true });
  inFolder(folder, 'tar', '-xzf', join(downloads, name));
  return folder;
}

const program = join(unpack(`fitout-${VERSION}-linux-${ARCHITECTURE}.tar.gz`), 'fitout');
/** What every other form of the program must print too. */
const rendered = inFolder(home, program, ...RENDER);

test('the checksums cover every file, and sha256sum accepts them', () => {
  const others = readdirSync(downloads).filter((name) => name !== 'SHA256SUMS');
  const verdicts = inFolder(downloads, 'sha256sum', '--check', '--strict', 'SHA256SUMS');
  assert.equal(
    verdicts,
    others
      .sort()
      .map((name) => `${name}: OK\n`)
      .join(''),
  );
});

test("the program is static, renders, and does not name its builder's folders", () => {
  assert.equal(inFolder(home, program, '--version'), `fitout ${VERSION}\n`);
  assert.match(rendered, /^kind: Deployment$/m);
  const { stdout, stderr } = spawnSync('ldd', [program], { encoding: 'utf8' });
  assert.match(stdout + stderr, /statically linked|not a dynamic executable/);
  for (const folder of [root, '/.cargo/']) assert.equal(readFileSync(program).includes(folder), false, folder);
});

test('kubectl runs it as a plugin', () => {
  const plugins = unpack(`kubectl-fitout-${VERSION}-linux-${ARCHITECTURE}.tar.gz`);
  const KUBECONFIG = join(home, 'empty.kubeconfig');
  writeFileSync(KUBECONFIG, '');
  const env = { ...userEnv, KUBECONFIG, PATH: plugins + delimiter + userEnv.PATH };
  assert.equal(run(tool('kubectl'), ['fitout', ...RENDER], { cwd: home, env, stdio: 'pipe' }), rendered);
});

test('npm installs the tarball offline, and it renders', () => {
  const project = newProject();
  inFolder(project, 'npm', 'install', '--offline', '--no-audit', join(downloads, `fitout-${VERSION}.tgz`));
  assertFitted(inFolder(project, process.execPath, 'main.js'));
  assert.match(inFolder(project, 'node_modules/.bin/fitout-controller', '--help'), /--watch-namespace/);
});

test('the preview renders under a sub-path in Chromium', async (t) => {
  const folder = scratchFolder();
  unpack(`fitout-preview-${VERSION}.tar.gz`, join(folder, 'tools/fitout'));
  const [site, browser] = [await serve(folder), await launchChromium()];
  const page = await openPage(t, browser, site.origin);
  t.after(async () => {
    await browser.close();
    site.close();
  });
  const missing = [];
  page.context().on('response', (response) => response.status() >= 400 && missing.push(response.url()));
  await page.goto('/tools/fitout/');
  await settled(page);
  await choose(page, 'Example', 'llama-stack');
  await openTab(page, 'Manifests');
  const button = page.getByRole('button', { name: 'Download' });
  const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
  assert.equal(readFileSync(await download.path(), 'utf8'), rendered);
  assert.deepEqual(missing, []);
});

test('the bill of materials names what is shipped, with its licence, and no build tool', () => {
  const { components, dependencies } = readJson(downloads, `fitout-${VERSION}.cdx.json`);
  const byRef = new Map(components.map((component) => [component['bom-ref'], component]));
  const namesIn = (part) => dependencies.find(({ ref }) => ref === part).dependsOn.map((ref) => byRef.get(ref).name);
  for (const [part, shipped, notShipped] of [
    [`fitout-linux-${ARCHITECTURE}`, 'clap', 'insta'],
    ['fitout.wasm', 'wasm-bindgen', 'clap'],
    ['fitout-controller', '@kubernetes/client-node', 'esbuild'],
    ['fitout-console-plugin', '@codemirror/view', 'typescript'],
    ['fitout-preview', 'react', 'axe-core'],
  ]) {
    assert.deepEqual(
      [shipped, notShipped].map((name) => namesIn(part).includes(name)),
      [true, false],
      part,
    );
  }
  assert.deepEqual(
    components.filter(({ licenses }) => !licenses),
    [],
  );

  // A crate that can panic leaves the path of its source in the program.
  const paths = readFileSync(program, 'latin1').matchAll(/\/cargo\/registry\/src\/[^/]+\/([\w.+-]+)\//g);
  const inProgram = [...new Set([...paths].map(([, crate]) => crate))];
  const listed = new Set(components.map(({ name, version }) => `${name}-${version}`));
  assert.notDeepEqual(inProgram, []);
  assert.deepEqual(
    inProgram.filter((crate) => !listed.has(crate)),
    [],
  );
});

test('the chart, install.yaml and the bundle name the image that was built', () => {
  const { reference, digest } = imageNamed('fitout-controller');
  const chart = join(downloads, `fitout-chart-${VERSION}.tgz`);
  const bundle = unpack(`fitout-operator-bundle-${VERSION}.tar.gz`);
  const manifests = readdirSync(join(bundle, 'manifests')).map((name) => join(bundle, 'manifests', name));
  const byDigest = `${release.registry}/fitout-controller@${digest}`;
  for (const [yaml, expected] of [
    [inFolder(home, tool('helm'), 'template', 'fitout', chart, '--namespace', 'fitout-system'), reference],
    [readFileSync(join(downloads, 'install.yaml'), 'utf8'), byDigest],
    [manifests.map((path) => readFileSync(path, 'utf8')).join('\n---\n'), byDigest],
  ]) {
    const images = [...JSON.stringify(loadAll(yaml)).matchAll(/"image":"([^"]*fitout-controller[^"]*)"/g)];
    assert.deepEqual(new Set(images.map(([, image]) => image)), new Set([expected]));
  }
  const { folder } = openImage(join(downloads, imageNamed('fitout-operator-bundle').file), ARCHITECTURE);
  assert.equal(inFolder(home, 'diff', '--recursive', folder, bundle), '');
});

describe('an arbitrary user runs', { skip: process.getuid() !== 0 && 'chroot needs root' }, () => {
  function start(name) {
    const { folder, config } = openImage(join(downloads, imageNamed(name).file), ARCHITECTURE);
    cpSync(join(home, 'examples'), join(folder, 'examples'), { recursive: true });
    const env = Object.fromEntries(config.config.Env.map((variable) => variable.split(/=(.*)/s, 2)));
    const chroot = inFolder(home, 'sh', '-c', 'command -v chroot').trim();
    const exec = (...command) => run(chroot, ['--userspec=1000670000:0', folder, ...command], { env, stdio: 'pipe' });
    return { exec, entrypoint: config.config.Entrypoint };
  }

  test("the program's image, by its entrypoint and from a shell", () => {
    const { exec, entrypoint } = start('fitout');
    assert.equal(exec(...entrypoint, ...RENDER), rendered);
    assert.equal(exec('sh', '-c', 'fitout --version'), `fitout ${VERSION}\n`);
  });

  test("both programs of the controller's image", () => {
    const { exec, entrypoint } = start('fitout-controller');
    assert.match(exec(...entrypoint, '--help'), /--watch-namespace/);
    assert.match(exec('node', '/opt/fitout/pkg/dist/admission.js', '--help'), /--webhook-url/);
  });

  test("nginx in the console plugin's image, and reads the plugin", () => {
    const script = 'nginx -e stderr -v && cat /usr/share/fitout/plugin-manifest.json';
    const manifest = start('fitout-console-plugin').exec('sh', '-c', script);
    assert.equal(JSON.parse(manifest).version, VERSION);
  });
});

test('a second build gives every image the same digest', () => {
  const programs = scratchFolder();
  for (const architecture of imageNamed('fitout').architectures) {
    unpack(`fitout-${VERSION}-linux-${architecture}.tar.gz`, join(programs, `linux-${architecture}`));
  }
  const again = scratchFolder();
  const bases = release.images.flatMap(({ name, base }) => (base ? ['--base', `${name}=${base}`] : []));
  const options = ['--images-only', '--registry', release.registry, '--programs', programs, '--out', again, ...bases];
  inFolder(root, process.execPath, 'scripts/release.js', ...options);
  assert.deepEqual(readJson(again, 'release.json').images, release.images);
  for (const { file, digest } of release.images) {
    assert.equal(`sha256:${sha256(skopeo('inspect', '--raw', `oci-archive:${join(downloads, file)}`))}`, digest);
  }
});

test('cargo installs the program from the crate', () => {
  const source = join(unpack(`fitout-${VERSION}.crate`), `fitout-${VERSION}`);
  inFolder(home, 'cargo', 'install', '--locked', '--debug', '--root', home, '--path', source);
  assert.equal(inFolder(home, join(home, 'bin/fitout'), ...RENDER), rendered);
});
