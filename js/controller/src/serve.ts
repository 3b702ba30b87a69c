import { once, setMaxListeners } from 'node:events';
import { Controller } from './controller.ts';
import type { Core } from './core.ts';
import { Api } from './kube/api.ts';
import { Credentials } from './kube/credentials.ts';
import { Election } from './kube/lease.ts';
import type { Log } from './log.ts';
import { Metrics } from './metrics.ts';
import type { Options } from './options.ts';
import { createProbeServer } from './probes.ts';
import { pause } from './timing.ts';

/** Long enough for the slowest admission webhook. */
const REQUEST_TIMEOUT = 35_000;
/** How long passes that have begun may go on after a signal. One that is cut short is finished by the next leader. */
const GRACE = 10_000;

/** Stands for election and leads when elected, until SIGTERM or SIGINT. */
export async function serve(core: Core, options: Options, log: Log): Promise<void> {
  const credentials = new Credentials(options.kubeconfig);
  const [stop, closed] = [new AbortController(), new AbortController()];
  setMaxListeners(0, closed.signal);
  let leader: Controller | undefined;

  const metrics = new Metrics(() => leader);
  const name = ['fitout-controller', options.watchNamespace].filter(Boolean).join('-');
  const lease = { namespace: options.systemNamespace, name, duration: options.leaseDuration };
  // Its own connection, so that a renewal never waits behind an apply.
  const election = new Election(new Api(credentials, closed.signal, options.leaseDuration / 3), lease, log);
  const server = createProbeServer(metrics.registry, () => ({
    isLeader: Boolean(leader),
    isReady: election.inContact && (!leader || (leader.started && leader.watches.essentialsLive)),
    watches: leader?.watches.all ?? [],
  })).listen(options.listen);
  await once(server, 'listening');
  log.info('started', { server: credentials.server, address: server.address() });

  const shutDown = (signal: string) => {
    log.info('stopping', { signal });
    void Promise.race([leader?.queue.close(), pause(GRACE, closed.signal)]).then(() => stop.abort());
  };
  process.once('SIGTERM', shutDown).once('SIGINT', shutDown);

  await election.run(stop.signal, (term) => {
    const api = new Api(credentials, term, Math.min(REQUEST_TIMEOUT, options.watchTimeout * 2));
    leader = new Controller(api, term, { core, options, log, reconciled: metrics.reconciled.bind(metrics) });
    term.addEventListener('abort', () => (leader = undefined));
    // This fails only on a bug, and then ends the process, so that a new one starts from what the cluster stores.
    void leader.run();
  });
  closed.abort();
  server.close();
  server.closeAllConnections();
  log.info('stopped');
}
