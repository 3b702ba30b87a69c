// A private CA, a password, and real registries on loopback that use them.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { toolEnv, toolsDir, which } from '../../scripts/lib/tools.js';

export const USER = 'tester';
export const PASSWORD = 'correct-horse';
export const BASIC = Buffer.from(`${USER}:${PASSWORD}`).toString('base64');
/** bcrypt, at the cost that `htpasswd -B` uses. */
const PASSWORD_HASH = '$2b$05$eR3ECNB.bxnvcks/6deLFuLqZK5yo4CVK7MLdijQNDI8ffpqjewWK';

export const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
export const INDEX = 'application/vnd.oci.image.index.v1+json';
export const DOCKER_MANIFEST = 'application/vnd.docker.distribution.manifest.v2+json';
export const DOCKER_LIST = 'application/vnd.docker.distribution.manifest.list.v2+json';
export const LAYER = 'application/vnd.oci.image.layer.v1.tar+gzip';
const ALL_TYPES = [MANIFEST, INDEX, DOCKER_MANIFEST, DOCKER_LIST].join(', ');
const EMPTY_TAR = Buffer.alloc(1024);

/** @param {string | Buffer} content */
export const digestOf = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

/** The one that set-up installed, or else the machine's. @param {string} name @param {string} folder */
function program(name, folder) {
  const path = which(name, [join(toolsDir, folder)]) ?? which(name);
  if (!path) throw new Error(`${name} is not installed: run \`npm run setup\`, or put it on PATH`);
  return path;
}

export const copierPaths = () => [program('skopeo', 'debian-skopeo/usr/bin'), program('crane', 'crane/bin')];
export const skopeoPath = () => program('skopeo', 'skopeo/bin');

/** A folder that lasts as long as this process. It is the home and the working folder of the commands under test. */
export const home = mkdtempSync(join(tmpdir(), 'fitout-registry-'));
process.once('exit', () => rmSync(home, { recursive: true, force: true }));

/** @param {string} name @param {string | Buffer} content */
export function write(name, content) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** Writes NAME.key and NAME.crt. @param {string} name @param {string[]} args */
export function makeCertificate(name, ...args) {
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const options = { cwd: home, env: toolEnv, stdio: /** @type {const} */ ('pipe') };
  execFileSync('openssl', ['req', '-x509', ...newKey, '-subj', `/CN=${name}`, '-out', `${name}.crt`, ...args], options);
  return { key: readFileSync(join(home, `${name}.key`)), cert: readFileSync(join(home, `${name}.crt`)) };
}

export const authority = makeCertificate('ca', '-addext', 'keyUsage=keyCertSign');
export const FOR_LOOPBACK = ['-addext', 'subjectAltName=IP:127.0.0.1'];
const BY_THE_CA = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
export const serving = makeCertificate('server', ...FOR_LOOPBACK, ...BY_THE_CA);
export const caFile = join(home, 'ca.crt');

/** Docker's format. @param {string} name @param {string[]} keys @param {string} auth */
export const writeAuthFile = (name, keys, auth = BASIC) =>
  write(name, JSON.stringify({ auths: Object.fromEntries(keys.map((key) => [key, { auth }])) }));

/** An environment with none of this machine's credentials or proxies. @param {string[]} programs Put on PATH. */
export function isolatedEnv(...programs) {
  write('.config/containers/policy.json', '{"default": [{"type": "insecureAcceptAnything"}]}');
  mkdirSync(join(home, 'run'), { recursive: true });
  return {
    PATH: [...programs.map((path) => dirname(path)), toolEnv.PATH].join(delimiter),
    HOME: home,
    XDG_RUNTIME_DIR: join(home, 'run'),
    CONTAINERS_REGISTRIES_CONF: write('registries.conf', ''),
    // Under root, skopeo would keep its cache in /var/lib.
    _CONTAINERS_ROOTLESS_UID: '1',
  };
}

/** A Pod that runs `images`. @param {string[]} images */
export function podOf(images) {
  const containers = images.map((image, index) => `  - {name: c${index}, image: "${image}"}\n`);
  return `apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n${containers.join('')}`;
}

/** Distribution, with TLS and a password. */
export class Registry {
  /** @param {string} host @param {() => void} stop @param {string} folder @param {number | undefined} pid */
  constructor(host, stop, folder, pid) {
    this.host = host;
    this.stop = stop;
    this.folder = folder;
    this.pid = pid;
  }

  /** @param {string} name */
  static async start(name, { isOpen = false } = {}) {
    const auth = { htpasswd: { realm: name, path: write('htpasswd', `${USER}:${PASSWORD_HASH}\n`) } };
    const settings = {
      version: '0.1',
      log: { accesslog: { disabled: true } },
      storage: { filesystem: { rootdirectory: join(home, name) }, delete: { enabled: true } },
      http: { addr: '127.0.0.1:0', tls: { certificate: join(home, 'server.crt'), key: join(home, 'server.key') } },
      ...(isOpen ? {} : { auth }),
    };
    const args = ['serve', write(`${name}.yaml`, JSON.stringify(settings).replace('"0.1"', '0.1'))];
    // It would take any REGISTRY_* variable for a setting.
    const child = spawn(program('docker-registry', 'registry/usr/bin'), args, { env: {} });
    const stop = () => void child.kill('SIGKILL');
    process.once('exit', stop);
    child.once('close', () => process.off('exit', stop));
    let log = '';
    /** @type {string} */
    const host = await new Promise((resolve, reject) => {
      child.once('close', () => reject(new Error(`the registry did not start:\n${log}`)));
      child.stderr.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
        log = (log + text).slice(-4000);
        const address = /listening on (127\.0\.0\.1:\d+),/.exec(log)?.[1];
        if (address) resolve(address);
      });
    });
    child.stdout.resume();
    return new Registry(host, stop, join(home, name), child.pid);
  }

  /** @param {string} method @param {string} url @param {string} type @param {string | Buffer} body */
  async ask(method, url, type = 'application/octet-stream', body = '') {
    const headers = { authorization: `Basic ${BASIC}`, 'content-type': type, accept: ALL_TYPES };
    /** @type {import('node:http').IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      const options = { method, headers, ca: authority.cert };
      request(new URL(url, `https://${this.host}`), options, resolve)
        .on('error', reject)
        .end(body);
    });
    return { status: Number(response.statusCode), headers: response.headers, body: await buffer(response) };
  }

  /** Like `ask`, for what must succeed. @param {Parameters<Registry['ask']>} args */
  async call(...args) {
    const { status, headers } = await this.ask(...args);
    assert.ok(status < 300, `${args[0]} ${args[1]}: ${status}`);
    return headers;
  }

  /** @param {string} path @param {string} mediaType @param {Buffer} content */
  async pushBlob(path, mediaType, content) {
    const { location = '' } = await this.call('POST', `/v2/${path}/blobs/uploads/`);
    await this.call('PUT', `${location}&digest=${digestOf(content)}`, undefined, content);
    return { mediaType, digest: digestOf(content), size: content.length };
  }

  /** @param {string} path @param {string | undefined} tag @param {{ mediaType: string }} manifest */
  async pushManifest(path, tag, manifest) {
    const text = JSON.stringify({ schemaVersion: 2, ...manifest });
    await this.call('PUT', `/v2/${path}/manifests/${tag ?? digestOf(text)}`, manifest.mediaType, text);
    return { mediaType: manifest.mediaType, digest: digestOf(text), size: text.length };
  }

  /** Pushes the parts of an image that no other has, and gives its manifest. @param {string} path */
  async buildImage(path, architecture = 'amd64') {
    const rootfs = { type: 'layers', diff_ids: [digestOf(EMPTY_TAR)] };
    const settings = JSON.stringify({ architecture, os: 'linux', rootfs, author: randomUUID() });
    const config = await this.pushBlob(path, 'application/vnd.oci.image.config.v1+json', Buffer.from(settings));
    const layer = await this.pushBlob(path, LAYER, gzipSync(EMPTY_TAR));
    return { mediaType: MANIFEST, config, layers: [layer] };
  }

  /** @param {string} path @param {string} tag */
  async pushImage(path, tag) {
    return (await this.pushManifest(path, tag, await this.buildImage(path))).digest;
  }

  /** An image for two architectures. @param {string} path @param {string} tag */
  async pushIndex(path, tag) {
    const manifests = [];
    for (const architecture of ['amd64', 'arm64']) {
      const pushed = await this.pushManifest(path, undefined, await this.buildImage(path, architecture));
      manifests.push({ ...pushed, platform: { architecture, os: 'linux' } });
    }
    const index = { mediaType: INDEX, manifests };
    return (await this.pushManifest(path, tag, index)).digest;
  }
}
