import { createServer, type Server } from 'node:http';
import type { Registry } from 'prom-client';
import type { Watch } from './kube/watch.ts';

export interface Condition {
  isLeader: boolean;
  isReady: boolean;
  watches: Watch[];
}

/** Serves /metrics, /healthz (no watch is dead) and /readyz (also: the program is ready). */
export function createProbeServer(registry: Registry, condition: () => Condition): Server {
  return createServer((request, response) => {
    const send = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const path = request.url?.split('?')[0];
    if (path === '/metrics') {
      registry.metrics().then(
        (text) => send(200, registry.contentType, text),
        () => send(500, 'text/plain', 'cannot collect the metrics\n'),
      );
    } else if (path === '/healthz' || path === '/readyz') {
      const { isLeader, isReady, watches: all } = condition();
      const watches = all.map(({ selection, state, age, dead }) => ({
        name: selection.name,
        state: dead ? 'dead' : state,
        secondsSinceContact: Math.round(age / 1000),
      }));
      const ok = watches.every(({ state }) => state !== 'dead') && (path === '/healthz' || isReady);
      send(ok ? 200 : 503, 'application/json', `${JSON.stringify({ ok, leader: isLeader, watches })}\n`);
    } else {
      send(404, 'text/plain', 'try /metrics, /healthz or /readyz\n');
    }
  });
}
