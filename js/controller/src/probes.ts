import { createServer, type Server } from 'node:http';
import type { Sample } from '../../../pkg/wasm/fitout.js';
import type { Loop } from './loop.ts';
import type { Metrics } from './metrics.ts';

/** Only the leader gives gauges, so that sums over the replicas are right. */
function samplesOf(leader: Loop | undefined): Sample[] {
  const ages = (leader?.watches ?? []).map(({ selection, age }) => ({
    gauge: 'fitout_watch_age_seconds',
    labels: [selection.name],
    value: age / 1000,
  }));
  const own = leader?.ask('scraped').flatMap((action) => (action.do === 'gauges' ? action.samples : []));
  return [{ gauge: 'fitout_leader', labels: [], value: Number(Boolean(leader)) }, ...ages, ...(own ?? [])];
}

/** Serves /metrics, /livez (no watch is dead), /healthz (the leader also gets its work done) and /readyz. */
export function createProbeServer(metrics: Metrics, leading: () => Loop | undefined, isReady: () => boolean): Server {
  return createServer((request, response) => {
    const send = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const [path, leader] = [request.url?.split('?')[0], leading()];
    if (path === '/metrics') {
      metrics.scrape(samplesOf(leader)).then(
        (text) => send(200, metrics.registry.contentType, text),
        () => send(500, 'text/plain', 'cannot collect the metrics\n'),
      );
    } else if (path === '/livez' || path === '/healthz' || path === '/readyz') {
      const watches = (leader?.watches ?? []).map(({ selection, state, age, dead }) => ({
        name: selection.name,
        state: dead ? 'dead' : state,
        secondsSinceContact: Math.round(age / 1000),
      }));
      const obstacle = leader?.condition.obstacle ?? undefined;
      // A replica whose leader is stalled still answers reviews, so it stays ready, and the kubelet must not end it.
      const verdicts = { '/livez': true, '/healthz': !obstacle, '/readyz': isReady() };
      const ok = watches.every(({ state }) => state !== 'dead') && verdicts[path];
      send(
        ok ? 200 : 503,
        'application/json',
        `${JSON.stringify({ ok, leader: Boolean(leader), obstacle, watches })}\n`,
      );
    } else {
      send(404, 'text/plain', 'try /metrics, /livez, /healthz or /readyz\n');
    }
  });
}
