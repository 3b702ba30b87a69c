// Stands in for the API server and the workload controllers, where a benchmark needs more Operands than they can hold.
// It checks nothing: it stores objects, reports them to watches, and makes each Deployment ready in two steps.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { makeCertificate } from '../../registry/site.js';
import { KINDS, object, pathOf } from './objects.js';

const SERVED = { ...KINDS, Event: ['/api/v1', 'events'], Lease: ['/apis/coordination.k8s.io/v1', 'leases'] };
const BASES = [...new Set(Object.values(SERVED).map(([base]) => base))];
const PATH = /^(\/api\/v1|\/apis\/[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?/;
const NOT_FOUND = [404, { kind: 'Status', reason: 'NotFound' }];

function discover(base) {
  const kinds = Object.entries(SERVED).filter(([, [own]]) => own === base);
  const resources = kinds.map(([kind, [, name]]) => ({
    kind,
    name,
    namespaced: !['Blueprint', 'CustomResourceDefinition', 'Namespace'].includes(kind),
  }));
  return resources.length > 0 ? [200, { resources }] : NOT_FOUND;
}

function selector(namespace, query) {
  const name = query.get('fieldSelector')?.split('metadata.name=')[1];
  const [label, value] = query.get('labelSelector')?.split('=') ?? [];
  return ({ metadata }) =>
    (!namespace || metadata.namespace === namespace) &&
    (!name || metadata.name === name) &&
    (!label || (value ? metadata.labels?.[label] === value : label in (metadata.labels ?? {})));
}

export class StandIn {
  requests = 0;
  #version = 0;
  #collections = new Map();
  #texts = new Map();
  #folder = mkdtempSync(join(tmpdir(), 'fitout-stand-in-'));

  static async start() {
    const plane = new StandIn();
    const identity = makeCertificate('stand-in', '-addext', 'subjectAltName=IP:127.0.0.1');
    plane.server = createServer(identity, (request, response) => void plane.#serve(request, response));
    plane.put(object('CustomResourceDefinition', 'operands.fitout.dev'));
    plane.put(object('Namespace', 'fitout-system'));
    plane.server.keepAliveTimeout = 0;
    await once(plane.server.listen(0, '127.0.0.1'), 'listening');
    const cluster = {
      server: `https://127.0.0.1:${plane.server.address().port}`,
      'certificate-authority-data': btoa(identity.cert),
    };
    const config = {
      clusters: [{ name: 'it', cluster }],
      users: [{ name: 'it', user: { token: 'any' } }],
      contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
      'current-context': 'it',
    };
    plane.kubeconfig = join(plane.#folder, 'kubeconfig');
    writeFileSync(plane.kubeconfig, JSON.stringify(config));
    return plane;
  }

  stop() {
    this.server.close().closeAllConnections();
    rmSync(this.#folder, { recursive: true });
  }

  put(object) {
    this.#store(pathOf(object.kind, 'any').split('/').at(-2), JSON.parse(JSON.stringify(object)));
  }

  all(plural) {
    return [...this.#collection(plural).objects.values()];
  }

  #collection(plural) {
    if (!this.#collections.has(plural)) this.#collections.set(plural, { objects: new Map(), watches: new Set() });
    return this.#collections.get(plural);
  }

  #store(plural, object) {
    const { objects, watches } = this.#collection(plural);
    const key = `${object.metadata.namespace ?? ''}/${object.metadata.name}`;
    const old = objects.get(key);
    const isEdited = JSON.stringify(old?.spec) !== JSON.stringify(object.spec);
    const generation = (old?.metadata.generation ?? 0) + Number(isEdited);
    Object.assign(object.metadata, {
      uid: old?.metadata.uid ?? randomUUID(),
      resourceVersion: String(++this.#version),
      generation,
    });
    // Every namespace has the same bundle.
    for (const [name, value] of Object.entries(object.data ?? {})) {
      if (!this.#texts.has(value)) this.#texts.set(value, value);
      object.data[name] = this.#texts.get(value);
    }
    objects.set(key, object);
    for (const report of watches) report(object);
    if (plural === 'deployments' && isEdited) this.#rollOut(key);
    return object;
  }

  #rollOut(key) {
    const step = (extra) => () => {
      const live = structuredClone(this.#collection('deployments').objects.get(key));
      const replicas = live.spec.replicas ?? 1;
      const counts = { replicas: replicas + extra, updatedReplicas: replicas, availableReplicas: replicas };
      this.#store('deployments', { ...live, status: { observedGeneration: live.metadata.generation, ...counts } });
    };
    setTimeout(step(1), 20);
    setTimeout(step(0), 100);
  }

  async #serve(request, response) {
    const { pathname, searchParams: query } = new URL(request.url, 'https://127.0.0.1');
    const [, base, namespace, plural, name] = PATH.exec(pathname) ?? [];
    const shape = (object) => (request.headers.accept.includes('Partial') ? { metadata: object.metadata } : object);
    const { objects, watches } = this.#collection(plural);
    const selects = selector(namespace, query);
    if (query.has('watch')) {
      const report = (object) =>
        selects(object) && response.write(`${JSON.stringify({ type: 'MODIFIED', object: shape(object) })}\n`);
      response.on('close', () => watches.delete(report)).flushHeaders();
      this.all(plural)
        .filter(({ metadata }) => Number(metadata.resourceVersion) > Number(query.get('resourceVersion')))
        .forEach(report);
      watches.add(report);
      setTimeout(() => watches.delete(report) && response.end(), Number(query.get('timeoutSeconds')) * 1000).unref();
      return;
    }
    const body = JSON.parse((await text(request)) || 'null');
    const live = objects.get(`${namespace ?? ''}/${name}`);
    const answer = () => {
      if (pathname === '/apis')
        return [
          200,
          { groups: BASES.map((it) => ({ name: it.split('/')[2], versions: [{ groupVersion: it.slice(6) }] })) },
        ];
      if (!plural) return discover(base);
      if (plural !== 'leases') this.requests += 1;
      if (plural === 'events' || query.has('dryRun')) return [200, body];
      if (body) return [200, shape(this.#write(plural, namespace, live, body))];
      if (name) return live ? [200, shape(live)] : NOT_FOUND;
      const matching = this.all(plural).filter(selects);
      const [start, end] = [0, Number(query.get('limit'))].map((offset) => Number(query.get('continue')) + offset);
      const metadata = {
        resourceVersion: String(this.#version),
        continue: end < matching.length ? String(end) : undefined,
      };
      return [200, { metadata, items: matching.slice(start, end).map(shape) }];
    };
    const [status, json] = answer();
    response.writeHead(status).end(JSON.stringify(json));
  }

  /** `body` is a whole object, or one of the controller's JSON patches. */
  #write(plural, namespace, live, body) {
    if (!Array.isArray(body)) {
      const managedFields = [{ manager: 'fitout', operation: 'Apply', fieldsV1: {} }];
      return this.#store(plural, {
        ...body,
        metadata: { ...body.metadata, namespace, managedFields },
        status: live?.status,
      });
    }
    const patched = structuredClone(live);
    for (const { path, value } of body.filter(({ op }) => op === 'add')) {
      const keys = path.split('/').slice(1);
      keys.slice(0, -1).reduce((parent, key) => parent[key], patched)[keys.at(-1)] = value;
    }
    return this.#store(plural, patched);
  }
}
