// The one loop of both programs: it reports events to the core, and carries out the core's actions.

import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Action, Event, ProgramCondition, Setup, Trap, WatchSpec } from '../../../pkg/wasm/fitout.js';
import { perform } from './calls.ts';
import { Instance } from './instance.ts';
import { Watch, type WatchEnvironment } from './kube/watch.ts';
import { describe } from './log.ts';
import { collectGarbage, MEBIBYTE, noteText } from './memory.ts';
import type { Surroundings } from './program.ts';
import { backoff, pause } from './timing.ts';

const MOST_TRAPS_REMEMBERED = 1000;
const LONGEST_PAUSE_AFTER_TRAP = 10_000;
const STARTING: ProgramCondition = {
  hasListed: false,
  isReady: false,
  obstacle: null,
  registered: null,
  isCutOff: false,
  hasStopped: false,
};

export type Verdict = Extract<Action, { do: 'respond' }>;

/** What lasts as long as one instance of the core does. */
interface Life {
  instance: Instance;
  end: AbortController;
  environment: WatchEnvironment;
  watches: Map<number, Watch>;
  timer?: NodeJS.Timeout;
}

/** Runs one role until the signal. An instance that traps is replaced by one that lists everything again. */
export class Loop {
  condition = STARTING;
  readonly #traps: Trap[] = [];
  /** What each new instance is told first. */
  #standing: [Event, string] = ['woken', ''];
  #life: Life | undefined;
  readonly #reviews = new Map<number, (verdict?: Verdict) => void>();
  #lastReview = 0;

  constructor(
    private readonly around: Surroundings,
    private readonly setup: Omit<Setup, 'traps' | 'systemNamespace'>,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.#end(), { once: true });
    this.#begin();
  }

  get watches(): Watch[] {
    const watches = [...(this.#life?.watches.values() ?? [])];
    return watches.sort((a, b) => a.selection.name.localeCompare(b.selection.name));
  }

  /** Gives the actions that answer the event, and none if the core has trapped. */
  ask(event: Event, body = ''): Action[] {
    return this.#life ? this.#step(this.#life, event, body) : [];
  }

  /** Gives nothing if the core traps first. */
  review(policy: string, body: string): Promise<Verdict | undefined> {
    if (!this.#life) return Promise.resolve(undefined);
    const review = (this.#lastReview = (this.#lastReview + 1) >>> 0);
    return new Promise((resolve) => {
      this.#reviews.set(review, resolve);
      this.ask({ review: { review, policy } }, body);
    });
  }

  /** Reports an event that holds until the next such one, also for later instances. */
  announce(event: Event, body = ''): void {
    this.#standing = [event, body];
    this.ask(event, body);
  }

  async until(holds: (condition: ProgramCondition) => boolean, milliseconds: number): Promise<void> {
    const end = performance.now() + milliseconds;
    while (!holds(this.condition) && !this.signal.aborted && performance.now() < end) await pause(10, this.signal);
  }

  #begin(): void {
    if (this.signal.aborted) return;
    const { module, options } = this.around;
    const setup = { ...this.setup, systemNamespace: options.systemNamespace, traps: this.#traps };
    const end = new AbortController();
    setMaxListeners(0, end.signal);
    const environment = this.around.environmentUntil(end.signal);
    this.#life = { instance: new Instance(module, setup), end, environment, watches: new Map() };
    this.ask(...this.#standing);
  }

  #end(): void {
    this.#life?.end.abort();
    clearTimeout(this.#life?.timer);
    for (const watch of this.watches) watch.stop();
    this.#life = undefined;
    for (const resolve of this.#reviews.values()) resolve();
    this.#reviews.clear();
  }

  #step(life: Life, event: Event, body = '', guard?: Extract<Action, { do: 'guard' }>): Action[] {
    if (life !== this.#life) return [];
    noteText(body);
    // Nothing else runs during a step, not even the Lease's renewal.
    const timeLimit = guard?.new ? Math.max(this.around.options.leaseDuration / 3, 5000) : undefined;
    let actions;
    try {
      actions = life.instance.step(event, body, timeLimit);
    } catch (error) {
      // No pod is reviewed twice, so the next instance may start at once.
      const fingerprint = typeof event === 'object' && 'review' in event ? 'a review' : guard?.fingerprint;
      this.#trapped({ fingerprint: fingerprint ?? null, error: describe(error), at: Date.now() });
      return [];
    }
    for (const action of actions) this.#perform(life, action);
    return actions;
  }

  #trapped(trap: Trap): void {
    this.around.log.error('the core has trapped, and is started afresh', { error: trap.error });
    this.#end();
    this.#traps.push(trap);
    this.#traps.splice(0, this.#traps.length - MOST_TRAPS_REMEMBERED);
    // The next instance steers clear of input that it is warned of. Any other cause may well strike again.
    const unexplained = this.#traps.filter(({ fingerprint, at }) => fingerprint === null && trap.at - at < 600_000);
    const isExplained = trap.fingerprint !== null;
    this.condition = { ...STARTING, obstacle: isExplained ? this.condition.obstacle : trap.error };
    const repeats = isExplained ? 0 : unexplained.length;
    void pause(backoff(repeats - 1, LONGEST_PAUSE_AFTER_TRAP), this.signal).then(() => {
      collectGarbage();
      this.#begin();
    });
  }

  #perform(life: Life, action: Action): void {
    switch (action.do) {
      case 'watch':
        this.#watch(life, action.watches);
        break;
      case 'call':
        noteText(action.request.body ?? '');
        void perform(life.environment, action.request).then(([answer, body]) =>
          this.#step(life, { answered: { call: action.call, answer } }, body),
        );
        break;
      case 'guard':
        setImmediate(() => this.#step(life, { answered: { call: action.call, answer: { status: 200 } } }, '', action));
        break;
      case 'random': {
        const bytes = randomBytes(action.bytes).toString('base64');
        setImmediate(() => this.#step(life, { answered: { call: action.call, answer: { status: 200 } } }, bytes));
        break;
      }
      case 'wake':
        clearTimeout(life.timer);
        life.timer = setTimeout(() => this.#step(life, 'woken'), action.after);
        break;
      case 'log':
        this.around.log[action.level](action.message, action.fields);
        break;
      case 'respond':
        this.#reviews.get(action.review)?.(action);
        this.#reviews.delete(action.review);
        break;
      case 'passed':
        this.around.metrics.count({ result: action.result }, action.seconds);
        break;
      case 'report':
        // What ended the last instance is not over before this one has listed.
        this.condition = action.condition.hasListed
          ? action.condition
          : { ...action.condition, obstacle: action.condition.obstacle ?? this.condition.obstacle };
        break;
      default:
      // The others answer `ask`.
    }
  }

  #watch(life: Life, wanted: WatchSpec[]): void {
    for (const [index, watch] of life.watches) {
      if (wanted.some((spec) => spec.index === index)) continue;
      watch.stop();
      life.watches.delete(index);
    }
    for (const spec of wanted.filter(({ index }) => !life.watches.has(index))) {
      const watch = spec.index;
      const handler = {
        listed: (page: string, first: boolean, last: boolean) => {
          // V8 would let the pages that came before pile up to a hundred MiB.
          if (page.length > MEBIBYTE) collectGarbage();
          this.#step(life, { listed: { watch, first, last } }, page);
        },
        watched: (line: string) => this.#step(life, { watched: { watch } }, line),
        stateChanged: (state: Watch['state']) => this.#step(life, { watchChanged: { watch, state } }),
      };
      life.watches.set(watch, new Watch(spec, handler, life.environment));
    }
  }
}
