import { createHash } from 'node:crypto';
import type { ObjectRef } from '../../../pkg/wasm/fitout.js';
import { type Cluster, perform } from './calls.ts';
import { ApiError, type KubeObject } from './kube/api.ts';

export interface Present {
  is: 'present';
  version: string;
  /** JSON. */
  text: () => string;
}

export type Source = Present | { is: 'absent' } | { is: 'unreadable' };

interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** Reads one object. A failure that is not about the object itself is thrown, so that it is never taken for absence. */
export async function read(cluster: Cluster, target: ObjectRef, metadataOnly: boolean): Promise<Source> {
  const answer = await perform(cluster, { verb: 'get', target, metadataOnly });
  if (typeof answer === 'string') throw new Error(`the API server does not serve kind ${target.kind}`);
  const { response } = answer;
  if (response.status === 404) return { is: 'absent' };
  if (response.status === 403) return { is: 'unreadable' };
  if (response.status !== 200) throw new ApiError(response);
  const version = (JSON.parse(response.text) as KubeObject).metadata.resourceVersion;
  return { is: 'present', version, text: () => response.text };
}

/**
 * The Blueprints and ConfigMaps that plans depend on. Each use asks the server for the current version, so a
 * watch that lags can delay a change but never cause a wrong plan. A body is fetched only when that version is new.
 */
export class Sources {
  readonly #cache = new Map<string, Present>();
  /** A platform's CA bundle is the same in every namespace. */
  readonly #bodies = new Map<string, WeakRef<Buffer>>();

  constructor(private readonly cluster: Cluster) {}

  async current(target: ObjectRef): Promise<Source> {
    const latest = this.#cache.has(target.id) ? await read(this.cluster, target, true) : undefined;
    return this.at(target, latest?.is === 'present' ? latest.version : undefined);
  }

  /** The object at this version, or else as it is now. */
  async at(target: ObjectRef, version: string | undefined): Promise<Source> {
    const cached = this.#cache.get(target.id);
    if (cached && cached.version === version) return cached;
    const source = await read(this.cluster, target, false);
    this.#cache.delete(target.id);
    if (source.is !== 'present') return source;
    const kept = target.kind === 'ConfigMap' ? this.#share(source) : source;
    this.#cache.set(target.id, kept);
    return kept;
  }

  /** Drops all but these. The name `*` stands for a whole kind. */
  keepOnly(needed: string[]): void {
    const ids = new Set(needed);
    for (const id of this.#cache.keys()) {
      if (!ids.has(id) && !ids.has(`${id.split('/', 2).join('/')}//*`)) this.#cache.delete(id);
    }
    for (const [hash, body] of this.#bodies) if (!body.deref()) this.#bodies.delete(hash);
  }

  /** Keeps equal ConfigMap bodies once. A ConfigMap holds only strings, so nothing is lost by parsing it here. */
  #share(source: Present): Present {
    const { metadata, data, binaryData } = JSON.parse(source.text()) as ConfigMap;
    const fields = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', data, binaryData }).slice(1);
    const hash = createHash('sha256').update(fields).digest('base64');
    const body = this.#bodies.get(hash)?.deref() ?? Buffer.from(fields);
    this.#bodies.set(hash, new WeakRef(body));
    const head = JSON.stringify({ name: metadata.name, namespace: metadata.namespace, labels: metadata.labels });
    return { is: 'present', version: source.version, text: joined(head, body) };
  }
}

/** Outside the method, so that the closure keeps nothing else of the fetched object alive. */
const joined = (metadata: string, body: Buffer) => () => `{"metadata":${metadata},${body.toString()}`;
