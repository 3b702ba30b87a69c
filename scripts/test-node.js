// npm run test:node -- [--test-name-pattern=TEXT]: the tests that need a real kubelet. They run as root, in namespaces
// and cgroups of their own, and leave the machine as it was.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installAllTools, installKubelet, installRelease } from './lib/install.js';
import { Failure, main, run } from './lib/run.js';
import { root, toolEnv, which } from './lib/tools.js';

const PROGRAMS = ['busybox', 'containerd', 'ip', 'runc', 'unshare'];
const PACKAGES = 'busybox-static containerd containernetworking-plugins iproute2 runc';
/** The node's programs and `mount` make these, whatever they are told. The folders come after what they hold. */
const STRAYS = ['/etc/cni/net.d/cni.lock', '/etc/cni/net.d', '/etc/cni', '/run/mount/utab', '/run/mount'];

/** Makes a cgroup below this process's own in every hierarchy. @param {string} name */
function makeCgroups(name) {
  const lines = (/** @type {string} */ path) => readFileSync(path, 'utf8').trim().split('\n');
  const mounts = lines('/proc/mounts').map((line) => line.split(' '));
  return lines('/proc/self/cgroup').flatMap((line) => {
    const [, controllers = '', own = ''] = line.split(':');
    const [, mountPoint] =
      mounts.find(([, , type, options = '']) =>
        controllers ? type === 'cgroup' && `,${options},`.includes(`,${controllers},`) : type === 'cgroup2',
      ) ?? [];
    if (!mountPoint) return [];
    const group = join(mountPoint, own, name);
    mkdirSync(group);
    if (controllers.includes('cpuset')) {
      for (const file of ['cpuset.cpus', 'cpuset.mems'])
        writeFileSync(join(group, file), readFileSync(join(dirname(group), file)));
    }
    return [group];
  });
}

/** Waits for its processes, which the kernel is ending. @param {string} group */
async function removeCgroup(group) {
  for (const entry of readdirSync(group, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeCgroup(join(group, entry.name));
  }
  while (readFileSync(join(group, 'cgroup.procs'), 'utf8') !== '') await sleep(100);
  rmdirSync(group);
}

await main(async () => {
  if (process.getuid?.() !== 0) throw new Failure('a kubelet needs root');
  const missing = PROGRAMS.filter((program) => !which(program));
  if (missing.length > 0 || !existsSync('/usr/lib/cni/bridge')) {
    throw new Failure(
      `${missing.join(', ') || 'the CNI plugins'} not found\nhelp: apt-get install --no-install-recommends ${PACKAGES}`,
    );
  }
  installAllTools();
  installKubelet();
  installRelease('fd04ce7');
  run('cargo', ['build', '--locked']);
  run(process.execPath, ['scripts/build.js']);

  const strays = STRAYS.filter((path) => !existsSync(path));
  const state = mkdtempSync(join(tmpdir(), 'fitout-node-'));
  const cgroups = makeCgroups(basename(state));
  try {
    const tests = [process.execPath, '--test', '--test-reporter=spec', ...process.argv.slice(2), 'tests/node/node.js'];
    const env = { ...toolEnv, TMPDIR: state, CGROUPS: cgroups.join(' ') };
    const child = spawn('bash', ['tests/node/contain.sh', ...tests], { cwd: root, env, stdio: 'inherit' });
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill('SIGKILL'));
    await once(child, 'close');
    process.exitCode = child.exitCode ?? 1;
  } finally {
    for (const group of cgroups) await removeCgroup(group);
    for (const path of [state, ...strays]) rmSync(path, { recursive: true, force: true });
  }
});
