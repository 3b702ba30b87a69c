import type {
  ClusterOutcome,
  ClusterSetup,
  ClusterTarget,
  ClusterWatch,
  ClusterWatchList,
} from '../../../pkg/wasm/fitout.js';
import type { Core } from './core.ts';
import { announce } from './events.ts';
import type { Api, KubeObject } from './kube/api.ts';
import { Discovery } from './kube/discovery.ts';
import type { WatchState } from './kube/watch.ts';
import { describe, type Log } from './log.ts';
import { Operand, type OperandObject } from './operands.ts';
import type { Options } from './options.ts';
import { Planner } from './planner.ts';
import { Queue } from './queue.ts';
import { Reconciler } from './reconciler.ts';
import { Sources } from './sources.ts';
import { backoff, jitter, pause } from './timing.ts';
import { Watches } from './watches.ts';

const WORKERS = 4;
const LONGEST_BACKOFF = 60_000;
/** Answering each change at once would have two controllers restart pods as fast as they can. */
const PAUSE_IN_A_FIGHT = 15_000;
const SWEEP_EVERY = 30_000;

export interface Surroundings {
  core: Core;
  options: Options;
  log: Log;
  reconciled(result: string, seconds: number): void;
}

/** One term as the leader: it turns what the watches report into passes, until the signal. */
export class Controller {
  readonly operands = new Map<string, Operand>();
  readonly watches: Watches;
  readonly queue = new Queue(WORKERS, (key) => this.#work(key));
  /** The first lists have ended. */
  started = false;
  readonly #setup: ClusterSetup;
  readonly #sources: Sources;
  readonly #reconciler: Reconciler;
  readonly #listing = new Queue(1, () => this.#updateWatchList());

  constructor(
    private readonly api: Api,
    private readonly signal: AbortSignal,
    private readonly around: Surroundings,
  ) {
    const { core, options, log } = around;
    const cluster = { api, discovery: new Discovery(api) };
    this.#setup = { systemNamespace: options.systemNamespace, watchNamespace: options.watchNamespace };
    this.#sources = new Sources(cluster);
    this.watches = new Watches(
      { ...cluster, log, timeout: options.watchTimeout },
      {
        changed: (watch, id, object) => this.#changed(watch, id, object),
        stateChanged: (watch, state) => this.#stateChanged(watch, state),
      },
    );
    const planner = new Planner(core, this.#setup, cluster, this.#sources, this.watches);
    this.#reconciler = new Reconciler(planner, cluster, this.operands, log);
  }

  async run(): Promise<void> {
    this.watches.set(this.#watchList([]).watches);
    while (!this.signal.aborted && (!this.watches.listed || this.#listing.size > 0)) await pause(20, this.signal);
    if (!this.signal.aborted) {
      this.started = true;
      this.around.log.info('the first lists have ended', { operands: this.operands.size });
      this.queue.open();
    }
    while (!this.signal.aborted) {
      await pause(SWEEP_EVERY, this.signal);
      this.#sources.sweep([...this.operands.values()].flatMap(({ needs }) => needs));
    }
    await Promise.all([this.queue.close(), this.#listing.close()]);
    this.watches.set([]);
    for (const operand of this.operands.values()) clearTimeout(operand.timer);
  }

  async #updateWatchList(): Promise<void> {
    for (let failures = 1; !this.signal.aborted; failures++) {
      try {
        const members = this.watches.members('fitout.dev', 'Blueprint');
        const blueprints: string[] = [];
        for (const { target, version } of members === 'unreadable' ? [] : members) {
          const source = await this.#sources.at(target, version);
          if (source.is === 'present') blueprints.push(source.text());
        }
        const list = this.#watchList(blueprints);
        this.#reconciler.clusterScoped = new Set(list.clusterScoped);
        this.watches.set(list.watches);
        return;
      } catch (error) {
        this.around.log.warn('cannot read the Blueprints', { error: describe(error) });
        await pause(backoff(failures, 5000), this.signal);
      }
    }
  }

  /** A Blueprint that stops the core is left out. Its own Operands report that. */
  #watchList(blueprints: string[]): ClusterWatchList {
    const list = (some: string[]) => this.around.core.watchList({ setup: this.#setup, blueprints: some });
    const isHarmless = (blueprint: string) => {
      try {
        return Boolean(list([blueprint]));
      } catch {
        return false;
      }
    };
    try {
      return list(blueprints);
    } catch {
      return list(blueprints.filter(isHarmless));
    }
  }

  #stateChanged(watch: ClusterWatch, state: WatchState): void {
    const expected = state === 'live' || (state === 'unserved' && watch.role === 'sources');
    this.around.log[expected ? 'debug' : 'warn'](`a watch is ${state}`, { watch: watch.name });
    if (watch.role === 'blueprints' && state === 'live') this.#listing.open();
    if (!this.started) return;
    // No version shows that access was granted or taken away, or that an object was deleted before its watch began.
    const isCovered = ({ kind, name }: ClusterTarget) =>
      kind === watch.kind && [undefined, `metadata.name=${name}`].includes(watch.fieldSelector);
    for (const operand of this.operands.values()) if (operand.needs.some(isCovered)) this.#prompt(operand);
  }

  #changed(watch: ClusterWatch, id: string, object?: KubeObject): void {
    if (watch.role === 'operands') {
      this.#operandChanged(id.split('/').slice(2).join('/'), object);
      return;
    }
    if (watch.role === 'blueprints') this.#listing.add('');
    const news = { id, version: object?.metadata.resourceVersion ?? '' };
    const concerned = watch.role === 'owned' ? this.#owners(id, object) : this.#dependents(watch, id);
    for (const operand of concerned) {
      if (watch.role !== 'owned' && operand.seen.get(id) !== news.version) operand.claims = undefined;
      operand.prompt(news);
      if (watch.role !== 'owned' || !operand.isFoughtOver) this.queue.add(operand.key);
    }
  }

  #owners(id: string, object?: KubeObject): Operand[] {
    const marked = this.operands.get(object?.metadata.annotations?.['fitout.dev/owner'] ?? '');
    return marked ? [marked] : [...this.operands.values()].filter(({ seen }) => seen.has(id));
  }

  /** Those that hold a place come first, so that a fix reaches them before anyone else moves. */
  #dependents({ group, kind }: ClusterWatch, id: string): Operand[] {
    const ids = [id, `${group}/${kind}//*`];
    const dependents = [...this.operands.values()].filter(({ needs }) => needs.some((need) => ids.includes(need.id)));
    return dependents.sort((a, b) => Number(b.place.holds) - Number(a.place.holds));
  }

  #operandChanged(key: string, object?: OperandObject): void {
    const known = this.operands.get(key);
    if (known && known.uid !== object?.metadata.uid) {
      clearTimeout(known.timer);
      this.operands.delete(key);
      this.#callNextInLine(known.blueprint);
    }
    if (!object) return;
    const operand = this.operands.get(key) ?? new Operand(object);
    this.operands.set(key, operand);
    const edition = `${object.metadata.generation ?? 0} ${object.metadata.deletionTimestamp ?? ''}`;
    const finalizers = object.metadata.finalizers?.length ?? 0;
    const lostFinalizer = finalizers < operand.finalizers;
    operand.finalizers = finalizers;
    if (edition === operand.edition && !lostFinalizer) return;
    Object.assign(operand, { edition, claims: undefined, failures: 0 });
    this.#prompt(operand, this.started || operand.place.holds ? 'urgent' : 'routine');
  }

  #prompt(operand: Operand, lane?: 'urgent' | 'routine'): void {
    operand.prompt();
    this.queue.add(operand.key, lane);
  }

  async #work(key: string): Promise<void> {
    const operand = this.operands.get(key);
    if (!operand?.takePrompts()) return;
    const started = performance.now();
    let outcome: ClusterOutcome | undefined;
    let failure: string | undefined;
    try {
      outcome = await this.#reconciler.reconcile(operand);
      failure = outcome?.failure;
      if (outcome) await this.#absorb(operand, outcome);
    } catch (error) {
      failure = describe(error);
      // It must not keep a free place from the next in line.
      operand.place = { ...operand.place, waitsFor: undefined };
    }
    this.around.core.tidy();
    if (this.signal.aborted) return;
    const result = failure === undefined ? (outcome?.state ?? 'removed') : 'error';
    this.around.log[failure === undefined ? 'debug' : 'warn']('a pass ended', { operand: key, result, error: failure });
    this.around.reconciled(result, (performance.now() - started) / 1000);
    this.#schedule(operand, outcome?.retry ?? failure !== undefined, outcome?.recheckAt);
    this.#callNextInLine(operand.blueprint);
  }

  async #absorb(operand: Operand, outcome: ClusterOutcome): Promise<void> {
    const { state, nextExpiry, lapsedOverrides } = outcome;
    operand.place = outcome.place;
    operand.report = { state, nextExpiry, lapsedOverrides };
    for (const [id, version] of outcome.seen) operand.seen.set(id, version);
    if (outcome.repaired) operand.countRepair();
    if (outcome.repaired && operand.isFoughtOver) {
      this.around.log.warn('something keeps changing applied objects, so repairs slow down', { operand: operand.key });
    }
    for (const event of outcome.events) await announce(this.api, this.around.log, operand, event);
  }

  #schedule(operand: Operand, retry: boolean, recheckAt?: string): void {
    const { resync } = this.around.options;
    operand.failures = retry ? operand.failures + 1 : 0;
    const usual = retry ? backoff(operand.failures, Math.min(resync, LONGEST_BACKOFF)) : jitter(resync);
    const untilRecheck = recheckAt === undefined ? Infinity : Math.max(Date.parse(recheckAt) - Date.now(), 0) + 1000;
    const delay = Math.min(usual, untilRecheck, operand.isFoughtOver ? PAUSE_IN_A_FIGHT : Infinity);
    clearTimeout(operand.timer);
    if (this.operands.get(operand.key) !== operand) return;
    operand.timer = setTimeout(() => this.#prompt(operand, 'routine'), delay);
  }

  #callNextInLine(blueprint: string): void {
    const places = [...this.operands.values()]
      .filter((operand) => operand.blueprint === blueprint)
      .map(({ place }) => place);
    if (places.every(({ waitsFor }) => waitsFor === undefined)) return;
    const involved = places.filter(({ holds, waitsFor }) => holds || waitsFor !== undefined);
    for (const key of this.around.core.nextInLine(involved)) {
      const operand = this.operands.get(key);
      if (operand) this.#prompt(operand);
    }
  }
}
