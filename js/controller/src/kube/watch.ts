import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import type { WatchSpec, WatchState } from '../../../../pkg/wasm/fitout.js';
import { describe, type Log } from '../log.ts';
import { backoff, jitter, pause } from '../timing.ts';
import { acceptMetadata, type Api, ApiError } from './api.ts';
import { type Discovery, pathOf } from './discovery.ts';

export type Selection = Omit<WatchSpec, 'index'>;

/** It gets the server's own text, as parsing that here would round big integers. */
export interface WatchHandler {
  /** One page of a list. What none of its pages has is gone. */
  listed(page: string, first: boolean, last: boolean): unknown;
  /** An object was added, modified or deleted, or no longer matches. */
  watched(line: string): unknown;
  stateChanged(state: WatchState): unknown;
}

export interface WatchEnvironment {
  api: Api;
  discovery: Discovery;
  log: Log;
  /** Milliseconds after which the server ends a watch. One that stays open well beyond that has stalled. */
  timeout: number;
}

interface Change {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: { metadata: { resourceVersion: string } };
}

interface List {
  metadata: { resourceVersion: string; continue?: string };
  items?: unknown[] | null;
}

type WatchEvent = Change | { type: 'ERROR'; object: { code: number; message: string } };

const IS_CHANGE = /^\{"type":"(ADDED|MODIFIED|DELETED)"/;
/** Each may take 1.5 MiB, and a page must fit in the core's memory. */
const WHOLE_OBJECTS_IN_A_PAGE = '25';
/** Annotations may take 256 KiB. */
const METADATA_IN_A_PAGE = 100;
const LONGEST_BACKOFF = 5000;
const LONGEST_WAIT_FOR_ACCESS = 30_000;

/** Lists, then watches, until it is stopped. */
export class Watch {
  state: WatchState = 'starting';
  readonly #stop = new AbortController();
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
    if (this.state === 'starting') this.#enter('failing');
  }

  #lose(state: 'unserved' | 'forbidden'): void {
    this.#resumeFrom = undefined;
    this.#contactAt = performance.now();
    this.#enter(state);
  }

  #enter(state: WatchState): void {
    const before = this.state;
    this.state = state;
    if (state !== before && !this.#stop.signal.aborted) this.handler.stateChanged(state);
  }

  async #list(path: string): Promise<string> {
    const { fieldSelector, labelSelector, metadataOnly } = this.selection;
    // The server's cache does for metadata; without it, a selector scans every object. But it gives no pages.
    const isCached = metadataOnly && (fieldSelector !== '' || labelSelector !== '');
    const [headers, limit] = metadataOnly ? [acceptMetadata('List'), '500'] : [{}, WHOLE_OBJECTS_IN_A_PAGE];
    for (let next: string | undefined; ;) {
      const resourceVersion = isCached && !next ? '0' : undefined;
      const query = { fieldSelector, labelSelector, limit, resourceVersion, continue: next };
      const page = await this.environment.api.expect({ method: 'GET', path, query, headers });
      const list = JSON.parse(page) as List;
      this.#stop.signal.throwIfAborted();
      this.#contactAt = performance.now();
      const items = list.items ?? [];
      const parts = metadataOnly && items.length > METADATA_IN_A_PAGE ? inParts(list.metadata, items) : [page];
      for (const [index, part] of parts.entries())
        this.handler.listed(part, !next && index === 0, !list.metadata.continue && index === parts.length - 1);
      next = list.metadata.continue;
      if (!next) return list.metadata.resourceVersion;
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
    // Only the last line's version is needed, so the others are not parsed here.
    let last: string | undefined;
    try {
      await forEachLine(response, (line) => {
        const event = IS_CHANGE.test(line) ? undefined : (JSON.parse(line) as WatchEvent);
        if (event?.type === 'ERROR') throw new ApiError({ status: event.object.code, text: event.object.message });
        if (event?.type !== 'BOOKMARK') this.handler.watched(line);
        [last, this.#contactAt] = [line, performance.now()];
      });
    } finally {
      if (last !== undefined) this.#resumeFrom = (JSON.parse(last) as Change).object.metadata.resourceVersion;
    }
  }
}

/** The server's cache gives a list of any length at once. Metadata has no integer that parsing would round. */
function inParts(metadata: List['metadata'], items: unknown[]): string[] {
  return Array.from({ length: Math.ceil(items.length / METADATA_IN_A_PAGE) }, (_, index) =>
    JSON.stringify({ metadata, items: items.slice(index * METADATA_IN_A_PAGE, (index + 1) * METADATA_IN_A_PAGE) }),
  );
}

/** Splits at line feeds alone: `readline` also splits at separators that JSON allows inside a string. */
async function forEachLine(response: IncomingMessage, take: (line: string) => void): Promise<void> {
  let unfinished = '';
  response.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = unfinished + (lines[0] ?? '');
    unfinished = lines.pop() ?? '';
    try {
      lines.forEach(take);
    } catch (error) {
      response.destroy(error as Error);
    }
  });
  await finished(response);
}
