import type { Action, OperandSample, PassReport, SchedulerEvent, WatchSpec } from '../../../pkg/wasm/fitout.js';
import { changeEvent, isEdit } from './changes.ts';
import type { Core, Instance } from './core.ts';
import { recordEvent } from './events.ts';
import type { Api, KubeObject } from './kube/api.ts';
import { Discovery } from './kube/discovery.ts';
import type { WatchState } from './kube/watch.ts';
import { Loader } from './loader.ts';
import { describe, type Log } from './log.ts';
import type { Options } from './options.ts';
import { type PassAction, Passes } from './passes.ts';
import { Queue } from './queue.ts';
import { RecentReads } from './recent.ts';
import { Sandbox } from './sandbox.ts';
import { Sources } from './sources.ts';
import { backoff, jitter, pause } from './timing.ts';
import { Watches } from './watches.ts';

const WORKERS = 4;
const SWEEP_EVERY = 30_000;
const READS_SWEPT_EVERY = 2000;

export interface Surroundings {
  core: Core;
  options: Pick<Options, 'systemNamespace' | 'watchNamespace' | 'resync' | 'watchTimeout'>;
  log: Log;
  reconciled(result: string, seconds: number): void;
}

/** One term as the leader. Until the signal, it reports events to the core and carries out the core's actions. */
export class Controller {
  readonly watches: Watches;
  readonly queue = new Queue(WORKERS, (operand) => this.#work(operand));
  /** The first lists have ended. */
  started = false;
  readonly #scheduler: Instance;
  readonly #sandbox: Sandbox;
  readonly #sources: Sources;
  readonly #loader: Loader;
  readonly #recent: RecentReads;
  readonly #passes: Passes;
  readonly #blueprintLoads = new Queue(1, () => this.#loadBlueprints());
  readonly #timers = new Map<string, NodeJS.Timeout>();
  /** For each Operand that a worker has taken, the function that frees the worker. */
  readonly #workers = new Map<string, (report: PassReport | null) => void>();
  #samples: OperandSample[] = [];

  constructor(
    private readonly api: Api,
    private readonly signal: AbortSignal,
    private readonly around: Surroundings,
  ) {
    const { core, options, log } = around;
    const { systemNamespace, watchNamespace, resync, watchTimeout } = options;
    const setup = { systemNamespace, watchNamespace, resync };
    const cluster = { api, discovery: new Discovery(api) };
    this.#scheduler = core.instantiate(setup);
    this.#sandbox = new Sandbox(core, setup);
    this.#sources = new Sources(cluster);
    this.#recent = new RecentReads(systemNamespace);
    this.watches = new Watches(
      { ...cluster, log, timeout: watchTimeout },
      {
        changed: (watch, id, object) => this.#changed(watch, id, object),
        stateChanged: (watch, state) => this.#stateChanged(watch, state),
      },
    );
    this.#loader = new Loader(cluster, this.#sources, this.watches);
    this.#passes = new Passes(this.#sandbox, cluster, this.#loader, this.#recent, (event) => this.#step(event));
  }

  async run(): Promise<void> {
    this.#perform(this.#sandbox.stepBlueprints([]));
    while (!this.signal.aborted && (!this.watches.listed || this.#blueprintLoads.size > 0)) {
      await pause(20, this.signal);
    }
    if (!this.signal.aborted) {
      this.started = true;
      this.#step('synced');
      this.around.log.info('the first lists have ended', { operands: this.samples().length });
      this.queue.open();
    }
    const sweeper = setInterval(() => this.#recent.sweep(), READS_SWEPT_EVERY);
    while (!this.signal.aborted) {
      await pause(SWEEP_EVERY, this.signal);
      this.#step('cacheSweepDue');
    }
    clearInterval(sweeper);
    await Promise.all([this.queue.close(), this.#blueprintLoads.close()]);
    this.watches.set([]);
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  /** What the metrics say of each Operand. */
  samples(): OperandSample[] {
    this.#step('metricsWanted');
    return this.#samples.splice(0);
  }

  #changed(watch: WatchSpec, id: string, object?: KubeObject): void {
    if (isEdit(watch, object)) this.#recent.clear();
    else this.#recent.forgetObject(id);
    this.#step(changeEvent(watch, id, object));
  }

  #step(event: SchedulerEvent): void {
    this.#perform(this.#scheduler.step({ scheduler: event }));
  }

  #perform(actions: Action[]): void {
    for (const action of actions) {
      if ('pass' in action) this.#passes.perform(action);
      else this.#performOwn(action);
    }
  }

  #performOwn(action: Exclude<Action, PassAction>): void {
    switch (action.do) {
      case 'watch':
        this.#step({ clusterScoped: action.list.clusterScoped });
        this.#step({ reconciled: action.list.reconciled });
        this.watches.set(action.list.watches);
        break;
      case 'loadBlueprints':
        this.#blueprintLoads.add('');
        break;
      case 'enqueue':
        this.queue.add(action.operand, action.lane);
        break;
      case 'setTimer':
        this.#setTimer(action);
        break;
      case 'clearTimer':
        clearTimeout(this.#timers.get(action.operand));
        this.#timers.delete(action.operand);
        break;
      case 'done':
        this.#workers.get(action.operand)?.(action.report);
        break;
      case 'recordEvents':
        for (const event of action.events) void recordEvent(this.api, this.around.log, action.target, event);
        break;
      case 'metrics':
        this.#samples = action.operands;
        break;
      case 'keepCached':
        this.#sources.keepOnly(action.ids);
        break;
      default:
        this.#log(action);
    }
  }

  #log(action: Extract<Action, { do: 'warn' | 'logHolders' | 'reject' }>): void {
    switch (action.do) {
      case 'warn':
        this.around.log.warn(action.message, { operand: action.operand, error: action.error ?? undefined });
        break;
      case 'logHolders':
        this.around.log.info('Operands wait for slots', { blueprint: action.blueprint, holders: action.holders });
        break;
      case 'reject':
        this.around.log.error('the core has rejected an event', { error: action.message });
        break;
    }
  }

  #setTimer({ operand, after, latest }: Extract<Action, { do: 'setTimer' }>): void {
    clearTimeout(this.#timers.get(operand));
    if (this.signal.aborted) return;
    const delay = Math.min(jitter(after), latest ?? Infinity);
    const timer = setTimeout(() => {
      // A timer is for what no watch reports.
      this.#recent.forgetReader(operand);
      this.#step({ timerFired: { operand } });
    }, delay);
    this.#timers.set(operand, timer);
  }

  async #loadBlueprints(): Promise<void> {
    for (let failures = 1; !this.signal.aborted; failures++) {
      try {
        this.#perform(this.#sandbox.stepBlueprints(await this.#loader.blueprints()));
        return;
      } catch (error) {
        this.around.log.warn('cannot read the Blueprints', { error: describe(error) });
        await pause(backoff(failures, 5000), this.signal);
      }
    }
  }

  #stateChanged({ name, role, kind, fieldSelector }: WatchSpec, state: WatchState): void {
    const expected = state === 'live' || (state === 'unserved' && ['inputs', 'resources'].includes(role));
    this.around.log[expected ? 'debug' : 'warn'](`a watch is ${state}`, { watch: name });
    if (role === 'blueprints' && state === 'live') this.#blueprintLoads.open();
    this.#recent.clear();
    this.#step({ watchStateChanged: { kind, selector: fieldSelector ?? null } });
  }

  async #work(operand: string): Promise<void> {
    const started = performance.now();
    const report = await new Promise<PassReport | null>((resolve) => {
      this.#workers.set(operand, resolve);
      this.#step({ dequeued: { operand } });
    });
    this.#workers.delete(operand);
    if (!report) return;
    const { namespace, name, uid } = report.operand;
    const target = { apiVersion: 'fitout.dev/v1alpha1', kind: 'Operand', namespace, name, uid };
    for (const event of report.events) {
      this.around.log[event.warning ? 'warn' : 'info'](event.message, { operand, reason: event.reason });
      await recordEvent(this.api, this.around.log, target, event);
    }
    if (this.signal.aborted) return;
    const error = report.failure ?? undefined;
    const result = error === undefined ? report.state : 'error';
    this.around.log[error === undefined ? 'debug' : 'warn']('a pass ended', { operand, result, error });
    this.around.reconciled(result, (performance.now() - started) / 1000);
  }
}
