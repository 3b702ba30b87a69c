// A network namespace with no way out, in which servers and a proxy note how each request came.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { toolEnv } from '../../scripts/lib/tools.js';
import { AS_ROOT } from './pod.js';

/** See servers.js for the `settings`. */
export async function openNetwork(settings) {
  const program = fileURLToPath(new URL('servers.js', import.meta.url));
  const child = spawn('unshare', [...AS_ROOT, '--net', '--mount', process.execPath, program], {
    env: { ...toolEnv, PATH: `${toolEnv.PATH}:/usr/sbin:/sbin` },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    serialization: 'advanced',
  });
  const ended = once(child, 'exit');
  async function ask(message) {
    child.send(message);
    const [answer] = await Promise.race([once(child, 'message'), ended.then(() => [])]);
    if (!answer) throw new Error('the network namespace has ended: it needs `ip`, and root or user namespaces');
    return answer;
  }
  await ask(settings);
  return {
    /** One at a time. `routes` has `direct` or `proxy` for the number with which each request's path starts. */
    run: (pod, command) => ask({ pod, command }),
    async close() {
      child.kill();
      await ended;
    },
  };
}
