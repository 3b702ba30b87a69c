// Renders a workload, and runs a program with the variables and files that the kubelet would give its container.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { cli, toolEnv } from '../../scripts/lib/tools.js';

/** What `unshare` needs, ahead of the namespaces to make. */
export const AS_ROOT = process.getuid() === 0 ? [] : ['--map-root-user'];
const IMAGE_ROOTS = '/etc/ssl/certs';
/** A pod's files are all under these. */
const MOUNT_POINTS = [IMAGE_ROOTS, '/var/run'];

export const inShop = (apiVersion, kind, name, fields) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop' },
  ...fields,
});

export function deployment({ container, spec } = {}) {
  const containers = [{ name: 'web', image: 'registry.corp.example/web:1', ...container }];
  return inShop('apps/v1', 'Deployment', 'web', { spec: { template: { spec: { containers, ...spec } } } });
}

/** Gives the objects that `fitout render` prints, and its warnings. */
export function render(objects, flags) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
  const args = ['render', '-', '--output', 'json', ...flags];
  const { status, stdout, stderr } = spawnSync(cli(), args, { input, encoding: 'utf8', maxBuffer: 2 ** 26 });
  assert.equal(status, 0, stderr);
  return { objects: JSON.parse(stdout).items, warnings: stderr };
}

/** The keys of a ConfigMap or a Secret, each with its bytes. */
function contentOf(objects, kind, name) {
  const object = objects.find((it) => it.kind === kind && it.metadata.name === name);
  assert.ok(object, `the pod would not start, as there is no ${kind} ${name}`);
  const [plain, encoded] = kind === 'Secret' ? [object.stringData, object.data] : [object.data, object.binaryData];
  const decode = (data, encoding) => Object.entries(data ?? {}).map(([key, it]) => [key, Buffer.from(it, encoding)]);
  return Object.fromEntries([...decode(encoded, 'base64'), ...decode(plain, 'utf8')]);
}

function variablesOf(objects, container, serviceVariables) {
  const env = { ...serviceVariables };
  for (const { configMapRef, secretRef, prefix = '' } of container.envFrom ?? []) {
    const content = contentOf(objects, secretRef ? 'Secret' : 'ConfigMap', (secretRef ?? configMapRef).name);
    for (const [key, value] of Object.entries(content)) env[prefix + key] = String(value);
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    if (valueFrom) {
      const reference = valueFrom.secretKeyRef;
      env[name] = contentOf(objects, 'Secret', reference.name)[reference.key].toString();
    } else {
      // `$$` is one `$`, and a reference to a missing variable stays as it is.
      env[name] = value.replace(/\$\$|\$\(([^)]*)\)/g, (whole, other) => (other ? (env[other] ?? whole) : '$'));
    }
  }
  return env;
}

function filesOf(objects, container, volumes) {
  const files = {};
  for (const { name, mountPath } of container.volumeMounts ?? []) {
    const volume = volumes.find((it) => it.name === name);
    for (const { configMap } of volume.projected?.sources ?? [volume]) {
      const content = contentOf(objects, 'ConfigMap', configMap.name);
      const items = configMap.items ?? Object.keys(content).map((key) => ({ key, path: key }));
      for (const { key, path } of items) files[join(mountPath, path)] = content[key];
    }
  }
  return files;
}

/** The variables and the files, by path, of the Deployment's container. */
export function podOf(objects, apiServer) {
  const { containers, volumes } = objects.find((it) => it.kind === 'Deployment').spec.template.spec;
  const serviceVariables = { KUBERNETES_SERVICE_HOST: apiServer.host, KUBERNETES_SERVICE_PORT: apiServer.port };
  return {
    env: variablesOf(objects, containers[0], serviceVariables),
    files: filesOf(objects, containers[0], volumes),
  };
}

/**
 * Runs a command in a mount namespace of its own, with none of this process's variables but PATH. The image has no
 * roots, so that every root comes from the render, unless `hasImageRoots` gives it those of this machine.
 */
export async function runInPod({ env, files, hasImageRoots }, command) {
  const home = mkdtempSync(join(tmpdir(), 'fitout-pod-'));
  try {
    mkdirSync(join(home, IMAGE_ROOTS), { recursive: true });
    if (hasImageRoots) {
      cpSync(`${IMAGE_ROOTS}/.`, join(home, IMAGE_ROOTS), { recursive: true, verbatimSymlinks: true });
    }
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), content);
    }
    const folders = MOUNT_POINTS.filter((folder) => existsSync(join(home, folder)));
    const script = [...folders.map((folder) => `mount --no-mtab --bind .${folder} ${folder}`), 'exec "$@"'];
    const child = spawn('unshare', [...AS_ROOT, '--mount', 'sh', '-ec', script.join('\n'), 'sh', ...command], {
      cwd: home,
      env: { PATH: toolEnv.PATH, HOME: home, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: 120_000,
    });
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { status, stdout, stderr };
  } finally {
    rmSync(home, { recursive: true });
  }
}
