// One replica of either program: it serves its probes and stands for election, until SIGTERM or SIGINT.

import { once } from 'node:events';
import { Api } from './kube/api.ts';
import { Election } from './kube/lease.ts';
import type { Loop } from './loop.ts';
import { createProbeServer } from './probes.ts';
import type { Surroundings } from './program.ts';

interface Duties {
  /** Starts the work of one term. */
  lead(term: AbortSignal): Loop;
  isReady(): boolean;
  beforeResigning?(): Promise<void>;
  /** What every replica does, leader or not. The process ends once this has. */
  serve?(stop: AbortSignal): Promise<void>;
}

export class Replica {
  readonly election: Election;
  leader: Loop | undefined;

  constructor(
    private readonly around: Surroundings,
    lease: string,
  ) {
    const { name, options, credentials, closed, log } = around;
    // Its own connection, so that a renewal never waits behind an apply.
    const api = new Api(credentials, closed, options.leaseDuration / 3, name);
    this.election = new Election(
      api,
      { namespace: options.systemNamespace, name: lease, duration: options.leaseDuration },
      log,
    );
  }

  async run(duties: Duties): Promise<void> {
    const { options, credentials, metrics, log } = this.around;
    const probes = createProbeServer(
      metrics,
      () => this.leader,
      () => duties.isReady(),
    );
    const stop = new AbortController();
    const shutDown = (signal: string) => {
      log.info('stopping', { signal });
      void Promise.resolve(duties.beforeResigning?.()).then(() => stop.abort());
    };
    const lead = (term: AbortSignal) => {
      this.leader = duties.lead(term);
      term.addEventListener('abort', () => (this.leader = undefined));
    };
    try {
      await once(probes.listen(options.listen), 'listening');
      log.info('started', { server: credentials.server, address: probes.address() });
      process.once('SIGTERM', shutDown).once('SIGINT', shutDown);
      await Promise.all([this.election.run(stop.signal, lead), duties.serve?.(stop.signal)]);
      log.info('stopped');
    } finally {
      stop.abort();
      probes.close().closeAllConnections();
    }
  }
}
