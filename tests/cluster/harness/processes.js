// Child processes that never outlive the run, free ports, and waiting.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { toolEnv } from '../../../scripts/lib/tools.js';

/** How long a test waits for anything, in milliseconds. FITOUT_PATIENCE is in seconds. */
export const PATIENCE = Number(process.env.FITOUT_PATIENCE ?? 120) * 1000;

/** For an agent. It drops an idle connection long before the API server does, which would race with a request. */
export const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

export function launch(command, args, options) {
  const child = spawn(command, args, { env: toolEnv, ...options });
  running.add(child);
  child.ended = new Promise((resolve) => {
    child.once('error', (error) => resolve({ error }));
    child.once('close', (code, signal) => resolve({ code, signal }));
  }).finally(() => running.delete(child));
  return child;
}

export function end(child, signal = 'SIGKILL') {
  child.kill(signal);
  return child.ended;
}

/** Runs a command to its end and gives its standard output. A failure carries its standard error. */
export async function run(command, args, { input = '', ...options } = {}) {
  const child = launch(command, args, options);
  const output = { stdout: '', stderr: '' };
  for (const stream of Object.keys(output)) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  // A command that fails early closes its input; its exit status tells the story.
  child.stdin.on('error', () => {}).end(input);
  const { code, error } = await child.ended;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')}: ${error?.message ?? output.stderr}`);
  return output.stdout;
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A mistake in the check itself, which no amount of waiting mends. */
const isBug = (error) => error instanceof TypeError || error instanceof ReferenceError;

/** Repeats `check` until it neither throws nor gives false. The limit is generous: it is not a measure of speed. */
export async function eventually(check, { timeout = PATIENCE, interval = 100 } = {}) {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      const value = await check();
      if (value === false) throw new Error(`never became true: ${check}`);
      return value;
    } catch (error) {
      if (isBug(error) || performance.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}
