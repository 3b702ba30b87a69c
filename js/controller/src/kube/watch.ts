import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, type Log } from '../log.ts';
import { backoff, jitter, pause } from '../timing.ts';
import { acceptMetadata, type Api, ApiError, type KubeObject } from './api.ts';
import { type Discovery, type Kind, pathOf } from './discovery.ts';

export interface Selection extends Kind {
  /** Says what is watched, in logs and metrics. */
  name: string;
  namespace?: string;
  fieldSelector?: string;
  labelSelector?: string;
  metadataOnly: boolean;
  /** An object counts only if its name or the key of a label contains one of these. */
  mentions?: string[];
}

export type WatchState = 'starting' | 'live' | 'unserved' | 'forbidden';

export interface WatchHandler {
  changed(object: KubeObject): void;
  /** It was deleted, or no longer matches. */
  removed(namespace: string, name: string): void;
  stateChanged(state: WatchState): void;
}

export interface WatchEnvironment {
  api: Api;
  discovery: Discovery;
  log: Log;
  /** Milliseconds after which the server ends a watch. One that stays open well beyond that has stalled. */
  timeout: number;
}

type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: KubeObject }
  | { type: 'ERROR'; object: { code: number; message: string } };

const PAGE = '100';
const LONGEST_BACKOFF = 5000;
const LONGEST_WAIT_FOR_ACCESS = 30_000;

const keyOf = ({ metadata }: KubeObject) => `${metadata.namespace ?? ''}/${metadata.name}`;

function partsOf(key: string): { namespace: string; name: string } {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}

/** Lists, then watches, until it is stopped. It keeps each object's version and nothing else. */
export class Watch {
  state: WatchState = 'starting';
  readonly #stop = new AbortController();
  readonly #versions = new Map<string, string>();
  #resumeFrom: string | undefined;
  #contactAt = performance.now();
  #failures = 0;

  constructor(
    readonly selection: Selection,
    private readonly handler: WatchHandler,
    private readonly environment: WatchEnvironment,
  ) {
    setMaxListeners(0, this.#stop.signal);
    void this.#run(this.#stop.signal);
  }

  /** Milliseconds since the server last said something of use. Accepting a connection is not that. */
  get age(): number {
    return performance.now() - this.#contactAt;
  }

  /** It has had the time to notice a stall and connect again, and has not come back. */
  get dead(): boolean {
    return this.age > 2 * this.#deadline + LONGEST_BACKOFF;
  }

  get members(): { namespace: string; name: string; version: string }[] {
    return [...this.#versions].map(([key, version]) => ({ ...partsOf(key), version }));
  }

  get #deadline(): number {
    return this.environment.timeout + Math.min(this.environment.timeout, 5000);
  }

  stop(): void {
    this.#stop.abort();
  }

  async #run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const started = performance.now();
      const clean = await this.#connect().then(
        () => true,
        (error: unknown) => {
          this.#failed(error);
          return false;
        },
      );
      // A connection that ends at once is a failure, however cleanly it ends.
      const lasted = performance.now() - started > Math.min(this.environment.timeout / 2, LONGEST_BACKOFF);
      if (clean && lasted) this.#contactAt = performance.now();
      this.#failures = lasted ? 0 : this.#failures + 1;
      const refused = this.state === 'unserved' || this.state === 'forbidden';
      const longest = refused ? Math.min(LONGEST_WAIT_FOR_ACCESS, this.environment.timeout) : LONGEST_BACKOFF;
      await pause(backoff(this.#failures, longest), signal);
    }
  }

  async #connect(): Promise<void> {
    const resource = await this.environment.discovery.find(this.selection);
    this.#stop.signal.throwIfAborted();
    if (!resource) {
      this.#lose('unserved');
      return;
    }
    const path = pathOf(resource, this.selection.namespace);
    try {
      this.#resumeFrom ??= await this.#list(path);
      await this.#follow(path);
    } catch (error) {
      // A proxy may answer 404 too, so it is for discovery to say whether the kind has gone.
      if (error instanceof ApiError && error.status === 404) this.environment.discovery.forget(resource);
      throw error;
    }
  }

  #failed(error: unknown): void {
    if (this.#stop.signal.aborted) return;
    const status = error instanceof ApiError ? error.status : undefined;
    if (status === 403) {
      this.#lose('forbidden');
      return;
    }
    // 410: the history to resume from is gone. 504: the server's is behind ours, as after a restore.
    if (status === 410 || status === 504) this.#resumeFrom = undefined;
    const level = status === 410 ? 'info' : 'warn';
    this.environment.log[level]('a watch was interrupted', { watch: this.selection.name, error: describe(error) });
  }

  #lose(state: 'unserved' | 'forbidden'): void {
    this.#resumeFrom = undefined;
    this.#contactAt = performance.now();
    if (state === 'unserved') this.#keepOnly(new Set());
    this.#enter(state);
  }

  #enter(state: WatchState): void {
    const before = this.state;
    this.state = state;
    if (state !== before && !this.#stop.signal.aborted) this.handler.stateChanged(state);
  }

  async #list(path: string): Promise<string> {
    const { fieldSelector, labelSelector, metadataOnly } = this.selection;
    const present = new Set<string>();
    // Metadata only prompts a fresh read, so the server's cache will do; without it, a selector scans every object.
    const first = metadataOnly && (fieldSelector ?? labelSelector) ? { resourceVersion: '0' } : {};
    const headers = metadataOnly ? acceptMetadata('List') : {};
    for (let position: Record<string, string | undefined> = first; ;) {
      const query = { fieldSelector, labelSelector, limit: PAGE, ...position };
      const page = JSON.parse(await this.environment.api.expect({ method: 'GET', path, query, headers })) as {
        metadata: { resourceVersion: string; continue?: string };
        items: KubeObject[] | null;
      };
      this.#stop.signal.throwIfAborted();
      this.#contactAt = performance.now();
      for (const object of page.items ?? []) {
        present.add(keyOf(object));
        this.#store(object);
      }
      position = { continue: page.metadata.continue };
      if (position.continue) continue;
      this.#keepOnly(present);
      return page.metadata.resourceVersion;
    }
  }

  async #follow(path: string): Promise<void> {
    const { fieldSelector, labelSelector, metadataOnly } = this.selection;
    const query = {
      fieldSelector,
      labelSelector,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#resumeFrom,
      timeoutSeconds: String(Math.ceil(jitter(this.environment.timeout) / 1000)),
    };
    const headers = metadataOnly ? acceptMetadata() : {};
    const call = { method: 'GET', path, query, headers, timeout: this.#deadline } as const;
    const response = await this.environment.api.open(call, this.#stop.signal);
    if (response.statusCode !== 200)
      throw new ApiError({ status: response.statusCode ?? 0, text: await text(response) });
    this.#enter('live');
    for await (const line of lines(response)) this.#handle(JSON.parse(line) as WatchEvent);
  }

  #handle(event: WatchEvent): void {
    if (event.type === 'ERROR') throw new ApiError({ status: event.object.code, text: event.object.message });
    if (event.type === 'DELETED') this.#remove(keyOf(event.object));
    else if (event.type !== 'BOOKMARK') this.#store(event.object);
    this.#resumeFrom = event.object.metadata.resourceVersion;
    this.#contactAt = performance.now();
  }

  #store(object: KubeObject): void {
    const { name, labels = {} } = object.metadata;
    const isMentioned = (word: string) => [name, ...Object.keys(labels)].some((text) => text.includes(word));
    if (this.selection.mentions?.some(isMentioned) === false) {
      this.#remove(keyOf(object));
      return;
    }
    if (this.#versions.get(keyOf(object)) === object.metadata.resourceVersion) return;
    this.#versions.set(keyOf(object), object.metadata.resourceVersion);
    this.handler.changed(object);
  }

  #keepOnly(present: Set<string>): void {
    for (const key of this.#versions.keys()) if (!present.has(key)) this.#remove(key);
  }

  #remove(key: string): void {
    const { namespace, name } = partsOf(key);
    if (this.#versions.delete(key)) this.handler.removed(namespace, name);
  }
}

/** Splits at line feeds alone: `readline` also splits at separators that JSON allows inside a string. */
async function* lines(response: IncomingMessage): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    const parts = chunk.split('\n');
    const last = parts.pop() ?? '';
    for (const part of parts) {
      yield unfinished + part;
      unfinished = '';
    }
    unfinished += last;
  }
}
