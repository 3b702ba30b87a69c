// Runs nginx with the configuration in deploy/console, changing only its paths and its address.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root, toolsDir } from '../../../scripts/lib/tools.js';
import { end, eventually, freePorts, launch } from '../../cluster/harness/processes.js';

export async function startNginx() {
  const folder = mkdtempSync(join(tmpdir(), 'fitout-nginx-'));
  const [port] = await freePorts(1);
  const certificate = [
    '-subj',
    '/CN=plugin',
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-keyout',
    'tls.key',
    '-out',
    'tls.crt',
  ];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...certificate], {
    cwd: folder,
    stdio: 'pipe',
  });

  const configuration = readFileSync(join(root, 'deploy/console/nginx.conf'), 'utf8')
    .replaceAll('/tmp/', `${folder}/`)
    .replace('/var/run/fitout/tls', folder)
    .replace('/usr/share/fitout', join(root, 'js/console-plugin/dist'))
    .replace('/etc/fitout', join(root, 'deploy/console'))
    .replace('listen [::]:9443 ssl;', '')
    .replace('listen 9443', `listen 127.0.0.1:${port}`);
  writeFileSync(join(folder, 'nginx.conf'), configuration);

  // One process, so that it reads the files as the user who runs the tests. As root, it still looks up `nobody`.
  const directives = `daemon off; master_process off; ${process.getuid() === 0 ? 'user root;' : ''}`;
  const args = ['-e', 'stderr', '-p', folder, '-c', 'nginx.conf', '-g', directives];
  const child = launch(join(toolsDir, 'nginx/sbin/nginx'), args, { stdio: 'inherit' });
  await eventually(async () => {
    if (child.exitCode !== null) return;
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  });
  assert.equal(child.exitCode, null, 'nginx did not start');
  return {
    port,
    ca: readFileSync(join(folder, 'tls.crt')),
    async stop() {
      await end(child);
      rmSync(folder, { recursive: true });
    },
  };
}
