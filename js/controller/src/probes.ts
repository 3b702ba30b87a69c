import { createServer, type Server } from 'node:http';
import type { Controller } from './controller.ts';
import type { Election } from './kube/lease.ts';
import type { Metrics } from './metrics.ts';

/** Serves /metrics, /healthz (no watch is dead) and /readyz (also: the Lease is in reach, and a leader is at work). */
export function createProbeServer(metrics: Metrics, election: Election, leader: () => Controller | undefined): Server {
  return createServer((request, response) => {
    const send = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const path = request.url?.split('?')[0];
    if (path === '/metrics') {
      metrics.registry.metrics().then(
        (text) => send(200, metrics.registry.contentType, text),
        () => send(500, 'text/plain', 'cannot collect the metrics\n'),
      );
    } else if (path === '/healthz' || path === '/readyz') {
      const controller = leader();
      const watches = (controller?.watches.all ?? []).map(({ selection, state, age, dead }) => ({
        name: selection.name,
        state: dead ? 'dead' : state,
        secondsSinceContact: Math.round(age / 1000),
      }));
      const ready = election.inContact && (!controller || (controller.started && controller.watches.essentialsLive));
      const ok = watches.every(({ state }) => state !== 'dead') && (path === '/healthz' || ready);
      send(ok ? 200 : 503, 'application/json', `${JSON.stringify({ ok, leader: Boolean(controller), watches })}\n`);
    } else {
      send(404, 'text/plain', 'try /metrics, /healthz or /readyz\n');
    }
  });
}
