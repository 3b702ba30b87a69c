import type * as wasm from '../../../../pkg/wasm/fitout.js';
import type { WatchEnvironment } from '../kube/watch.ts';
import { describe, maskPasswords } from '../log.ts';
import { inParallel, pause } from '../timing.ts';
import type { Certificates } from './certificates.ts';
import { Feed } from './feed.ts';
import { NAME, type Options } from './options.ts';

const TICK = 50;
/** Reviews wait while a pass runs, so passes that events prompt get at most this share of the time. */
const SHARE = 1 / 100;
const LONGEST_REST = 2000;
const WRITERS = 4;

/** One term as the leader: it runs the core's pass after every change, and makes the writes. */
export class Leader {
  readonly feed: Feed;
  #hasNews = true;
  /** The core has trapped. */
  #failure: Error | undefined;

  constructor(
    private readonly core: wasm.Leader,
    private readonly certificates: Certificates,
    private readonly options: Options,
    private readonly environment: WatchEnvironment,
  ) {
    const observe = (id: string, object?: object) => {
      this.#hasNews = true;
      try {
        if (!this.#failure) core.observe(id, object && JSON.stringify(object), Date.now());
      } catch (error) {
        this.#failure = new Error(describe(error));
      }
    };
    this.feed = new Feed(core.watches(), observe, environment);
  }

  /** Throws when the core traps. */
  async run(term: AbortSignal): Promise<void> {
    try {
      await this.#loop(term);
    } finally {
      this.feed.stop();
    }
  }

  async #loop(term: AbortSignal): Promise<void> {
    let [dueAt, restedAt] = [0, 0];
    /** The `caBundle` of the last pass, and whether the API server has it. */
    let last: { caBundle?: string; isRegistered?: boolean } = {};
    while (!term.aborted) {
      await this.certificates.renew(this.environment.api, last.isRegistered ? last.caBundle : undefined);
      if (this.#failure) throw this.#failure;
      const [caBundle, started] = [this.certificates.material?.caBundle, performance.now()];
      const isDue = started >= dueAt || ((this.#hasNews || caBundle !== last.caBundle) && started >= restedAt);
      if (caBundle === undefined || !this.feed.isComplete) dueAt = started + TICK;
      else if (isDue) {
        this.#hasNews = false;
        const { writes, againAfter, isRegistered } = this.core.pass(this.#clientConfig(caBundle), Date.now());
        const ended = performance.now();
        restedAt = ended + (writes.length > 0 ? 0 : Math.min((ended - started) / SHARE, LONGEST_REST));
        [dueAt, last] = [ended + againAfter, { caBundle, isRegistered }];
        await inParallel(writes, WRITERS, (write) => this.#write(write));
      }
      await pause(dueAt <= performance.now() && this.feed.isComplete ? 2 : TICK, term);
    }
  }

  #clientConfig(pem: string): string {
    const { webhookUrl, systemNamespace } = this.options;
    const target = webhookUrl ? { url: webhookUrl.origin } : { service: { namespace: systemNamespace, name: NAME } };
    return JSON.stringify({ ...target, caBundle: Buffer.from(pem).toString('base64') });
  }

  async #write({ key, method, path, contentType, body }: wasm.ApiWrite): Promise<void> {
    const { api, log } = this.environment;
    const request = { method, path, body, headers: { 'content-type': contentType } };
    const { status, text } = await api
      .send({ ...request, query: method === 'DELETE' ? {} : { fieldManager: NAME } })
      .catch((error: unknown) => ({ status: 503, text: describe(error) }));
    if (status < 300) log[key.startsWith('restart') ? 'info' : 'debug'](key);
    else log[status === 409 ? 'debug' : 'warn'](`cannot ${key}`, { status, error: maskPasswords(text).slice(0, 500) });
    if (!this.#failure) this.core.answer(key, status, status < 300 ? '' : text);
  }
}
