import { once, setMaxListeners } from 'node:events';
import bindings from '../bindings.js';
import { Api } from '../kube/api.ts';
import { Credentials } from '../kube/credentials.ts';
import { Discovery } from '../kube/discovery.ts';
import { Election } from '../kube/lease.ts';
import type { WatchEnvironment } from '../kube/watch.ts';
import { describe, type Log } from '../log.ts';
import { createProbeServer } from '../probes.ts';
import { pause } from '../timing.ts';
import type { Certificates } from './certificates.ts';
import { GivenCertificates } from './given-certificates.ts';
import { Leader } from './leader.ts';
import { Metrics } from './metrics.ts';
import { NAME, type Options } from './options.ts';
import { OwnCertificates } from './own-certificates.ts';
import { Reviewer } from './reviewer.ts';
import { Webhook } from './webhook.ts';

const REQUEST_TIMEOUT = 35_000;
const AFTER_A_TRAP = 10_000;

/** Answers reviews, and leads when it is elected, until SIGTERM or SIGINT. */
export async function serve(module: WebAssembly.Module, options: Options, log: Log): Promise<void> {
  const credentials = new Credentials(options.kubeconfig);
  const [stop, closed] = [new AbortController(), new AbortController()];
  setMaxListeners(0, closed.signal);
  const environmentUntil = (signal: AbortSignal): WatchEnvironment => {
    const api = new Api(credentials, signal, REQUEST_TIMEOUT, NAME);
    return { api, discovery: new Discovery(api), log, timeout: options.watchTimeout };
  };
  const newCore = () => {
    const exports = bindings();
    exports.initSync({ module });
    return exports;
  };
  const { systemNamespace, tlsDir, leaseDuration } = options;
  const environment = environmentUntil(closed.signal);
  const certificates = tlsDir ? new GivenCertificates(tlsDir, log) : new OwnCertificates(options, environment);
  const reviewer = new Reviewer(() => new (newCore().Reviewer)(systemNamespace), environment);
  let leader: Leader | undefined;
  const metrics = new Metrics(reviewer.statuses, () => Boolean(leader));
  const webhook = new Webhook(reviewer, metrics);
  const probes = createProbeServer(metrics.registry, () => ({
    isLeader: Boolean(leader),
    isReady: webhook.isListening && !webhook.isDraining,
    // A replica that has lost the API server can still answer from memory, so only the leader's watches count.
    watches: leader?.feed.watches ?? [],
  }));

  async function lead(term: AbortSignal): Promise<void> {
    while (!term.aborted) {
      leader = new Leader(new (newCore().Leader)(systemNamespace), certificates, options, environmentUntil(term));
      await leader.run(term).catch((error: unknown) => {
        log.error('the core has trapped, and is started afresh', { error: describe(error) });
        return pause(AFTER_A_TRAP, term);
      });
      leader = undefined;
    }
  }

  try {
    await once(probes.listen(options.listen), 'listening');
    log.info('started', { server: credentials.server, address: probes.address() });
    const shutDown = (signal: string) => {
      log.info('stopping', { signal });
      webhook.isDraining = true;
      stop.abort();
    };
    process.once('SIGTERM', shutDown).once('SIGINT', shutDown);
    const lease = { namespace: systemNamespace, name: NAME, duration: leaseDuration };
    const election = new Election(new Api(credentials, closed.signal, leaseDuration / 3, NAME), lease, log);
    await Promise.all([
      election.run(stop.signal, (term) => void lead(term)),
      keepServing({ webhook, reviewer, certificates, options, log }, stop.signal),
    ]);
    // The Service takes a moment to stop sending reviews here.
    if (webhook.isListening) await pause(options.shutdownDelay, closed.signal);
    log.info('stopped');
  } finally {
    for (const controller of [stop, closed]) controller.abort();
    for (const part of [reviewer.feed, certificates]) part.stop();
    webhook.close();
    probes.close().closeAllConnections();
  }
}

interface Parts {
  webhook: Webhook;
  reviewer: Reviewer;
  certificates: Certificates;
  options: Options;
  log: Log;
}

/** Listens once the stored revisions and a certificate are loaded, and then follows the certificate. */
async function keepServing({ webhook, reviewer, certificates, options, log }: Parts, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    if (certificates.material) webhook.use(certificates.material);
    if (certificates.material && !webhook.isListening && reviewer.feed.isComplete) {
      await webhook.listen(options.webhookListen);
      log.info('ready');
    }
    await pause(100, stop);
  }
}
