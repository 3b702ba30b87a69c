// Installs deploy/ and runs the built controller against it, under the RBAC that ships.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { root } from '../../../scripts/lib/tools.js';
import { end, eventually, launch } from './processes.js';

export const SYSTEM = 'fitout-system';
export const CONTROLLER = join(root, 'pkg/dist/controller.js');
export const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${SYSTEM}/leases`;

export async function installFitout(plane, overlay = 'deploy') {
  await plane.kubectl(['apply', '--server-side', '-k', resolve(root, overlay)]);
  await plane.established();
}

/** By default the Lease is long, so that a busy machine does not cost the controller its lead. */
export async function startController(
  plane,
  { args = [], kubeconfig, server, node = process.execPath, program = CONTROLLER, leads = true } = {},
) {
  kubeconfig ??= plane.writeKubeconfig(
    'controller',
    { token: await plane.tokenFor(SYSTEM, 'fitout-controller') },
    server,
  );
  const defaults = ['--kubeconfig', kubeconfig, '--listen=127.0.0.1:0', '--lease-duration=2m'];
  // The option is the image's.
  const child = launch(node, ['--v8-pool-size=1', program, ...defaults, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const controller = new RunningController(plane, child);
  const { address } = await controller.logged('started');
  controller.url = `http://127.0.0.1:${address.port}`;
  if (leads) await controller.logged('the first lists have ended');
  return controller;
}

class RunningController {
  /** Every line so far, parsed. */
  logs = [];

  constructor(plane, child) {
    this.plane = plane;
    this.child = child;
    createInterface({ input: child.stdout }).on('line', (line) => {
      this.logs.push(JSON.parse(line));
      if (process.env.FITOUT_CONTROLLER_LOGS) console.error(line);
    });
  }

  /** Waits for a line with this message, from position `since` on. */
  async logged(message, since = 0) {
    const find = () => this.logs.slice(since).find((line) => line.message === message);
    await eventually(() => Boolean(find()) || this.child.exitCode !== null, { interval: 20 }).catch(() => {});
    if (!find()) throw new Error(`the controller never logged "${message}": ${JSON.stringify(this.logs.slice(-5))}`);
    return find();
  }

  async probe(path) {
    // A dropped connection is worth another try, but `fetch` reports it as a TypeError.
    try {
      const response = await fetch(this.url + path);
      return { status: response.status, text: await response.text() };
    } catch (cause) {
      throw new Error(`the controller did not answer ${path}`, { cause });
    }
  }

  /** Samples by name and labels, as they are written. */
  async metrics() {
    const { text } = await this.probe('/metrics');
    const samples = [...text.matchAll(/^([^#\n].*) (\S+)$/gm)];
    return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
  }

  /** Waits until no pass is running or due, twice in a row. What has not been written by then will not be. */
  async idle(options) {
    let quiet = 0;
    await eventually(async () => {
      quiet = (await this.metrics()).fitout_queue_depth === 0 ? quiet + 1 : 0;
      return quiet > 2;
    }, options);
  }

  /** Resident memory in MiB, now and at its highest. Linux only. */
  memory() {
    const status = readFileSync(`/proc/${this.child.pid}/status`, 'utf8');
    const [now, peak] = ['VmRSS', 'VmHWM'].map((key) => Number(new RegExp(`${key}:\\s+(\\d+)`).exec(status)[1]) / 1024);
    return { now, peak };
  }

  /** The processor time that it has used, in milliseconds. Linux only. */
  cpuTime() {
    const [user, system] = readFileSync(`/proc/${this.child.pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
    return (Number(user) + Number(system)) * 10;
  }

  stop() {
    return end(this.child, 'SIGTERM');
  }

  /** Also removes the Lease, so that the next controller need not wait for it to expire. */
  async kill() {
    await end(this.child);
    await this.plane.call('DELETE', LEASES);
  }
}
