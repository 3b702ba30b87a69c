// Runs fitout-admission under the RBAC that ships, with a stand-in for its Service.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { root } from '../../../scripts/lib/tools.js';
import { installFitout, startController, SYSTEM } from './fitout.js';
import { freePorts } from './processes.js';

export async function installAdmission(plane, tree = root) {
  for (const folder of ['deploy', 'deploy/admission']) await installFitout(plane, join(tree, folder));
}

/** As kube-proxy does, it gives each new connection to one of the replicas that are ready. */
export class Replicas {
  all = [];
  #ready = [];
  #sockets = new Set();
  #isWalledOff = false;
  #server = createServer((socket) => {
    if (this.#isWalledOff) return void socket.resetAndDestroy();
    this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
    this.#ready.push(...this.#ready.splice(0, 1));
    const upstream = connect({ port: this.#ready[0]?.port ?? this.#nowhere, host: '127.0.0.1', noDelay: true });
    for (const end of [socket, upstream]) end.on('error', () => [socket, upstream].forEach((it) => it.destroy()));
    socket.setNoDelay().pipe(upstream).pipe(socket);
  });
  #nowhere;

  static async start(plane, count, args = [], tree = root) {
    const replicas = Object.assign(new Replicas(), { plane, args, tree });
    [replicas.#nowhere] = await freePorts(1);
    await once(replicas.#server.listen(0, '127.0.0.1').unref(), 'listening');
    for (let started = 0; started < count; started++) await replicas.add();
    return replicas;
  }

  /** As behind a firewall, the replicas reach the API server, and it does not reach them. */
  setWalledOff(isWalledOff) {
    this.#isWalledOff = isWalledOff;
    this.dropConnections();
  }

  dropConnections() {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** `server` is where it finds the API server. */
  async add({ server, args = [] } = {}) {
    const { plane } = this;
    const [port] = await freePorts(1);
    const url = `https://127.0.0.1:${this.#server.address().port}`;
    const replica = await startController(plane, {
      program: join(this.tree, 'pkg/dist/admission.js'),
      kubeconfig: plane.writeKubeconfig(
        `admission-${port}`,
        { token: await plane.tokenFor(SYSTEM, 'fitout-admission') },
        server,
      ),
      args: [
        `--webhook-url=${url}`,
        `--webhook-listen=127.0.0.1:${port}`,
        '--lease-duration=10s',
        '--shutdown-delay=1s',
        ...this.args,
        ...args,
      ],
      leads: false,
    });
    replica.port = port;
    this.all.push(replica);
    await replica.logged('ready');
    this.#ready.push(replica);
    return replica;
  }

  async leader() {
    const leads = await Promise.all(this.all.map(async (replica) => (await replica.metrics()).fitout_leader));
    return this.all[leads.indexOf(1)] ?? false;
  }

  /** `how` is `stop` or `kill`. */
  remove(replica, how = 'stop') {
    [this.all, this.#ready] = [this.all, this.#ready].map((list) => list.filter((other) => other !== replica));
    return replica[how]();
  }

  async stop() {
    await Promise.all(this.all.map((replica) => this.remove(replica)));
    this.#server.close();
  }
}
