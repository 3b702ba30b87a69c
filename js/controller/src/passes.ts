import type { Action, ApiAnswer, ApiCall, PassEvent, PassId, SchedulerEvent } from '../../../pkg/wasm/fitout.js';
import { type Cluster, perform } from './calls.ts';
import type { Loader } from './loader.ts';
import { describe } from './log.ts';
import { noReuse, type RecentReads, type Reuse } from './recent.ts';
import type { Sandbox, StepResult } from './sandbox.ts';
import { inParallel } from './timing.ts';

const CALLS_AT_ONCE = 8;

/** The actions that name a pass. */
export type PassAction = Extract<Action, { pass: PassId }>;

/** Carries out what the core's passes ask for, and brings them the answers. */
export class Passes {
  readonly #reuses = new Map<PassId, Reuse>();

  constructor(
    private readonly sandbox: Sandbox,
    private readonly cluster: Cluster,
    private readonly loader: Loader,
    private readonly recent: RecentReads,
    private readonly tellScheduler: (event: SchedulerEvent) => void,
  ) {}

  perform(action: PassAction): void {
    const { pass } = action;
    switch (action.do) {
      case 'startPass':
        this.sandbox.start(pass);
        if (typeof action.start.purpose === 'object' && 'reconcile' in action.start.purpose) {
          this.#reuses.set(pass, this.recent.for(action.start.operand));
        }
        this.#step(pass, { start: action.start });
        break;
      case 'resumePass':
        this.#step(pass, { decided: action.decision });
        break;
      case 'tellScheduler':
        this.tellScheduler({ message: { pass, message: action.message } });
        break;
      case 'load':
        void Promise.all(
          action.requests.map((request) => this.loader.load(request, this.#reuses.get(pass) ?? noReuse)),
        ).then((loaded) => this.#step(pass, { loaded }));
        break;
      case 'call':
        void this.#call(pass, action.calls);
        break;
      case 'endPass':
        this.sandbox.end(pass);
        this.#reuses.delete(pass);
        break;
    }
  }

  /**
   * Only the last answer has a result, unless the pass ends early. Then no more calls are started, and those in flight
   * are waited for, so that none of them overlaps the Operand's next pass.
   */
  async #call(pass: PassId, calls: ApiCall[]): Promise<void> {
    let result: StepResult = [];
    const isWaiting = () => Array.isArray(result) && result.length === 0;
    await inParallel(calls, CALLS_AT_ONCE, async (call) => {
      if (!isWaiting()) return;
      const event = await this.#perform(pass, call).then(
        (answer) => ({ answered: { index: call.index, answer } }),
        (error: unknown) => ({ failed: { error: describe(error) } }),
      );
      if (isWaiting()) result = this.sandbox.stepPass(pass, event);
    });
    this.#handle(pass, result);
  }

  #perform(pass: PassId, call: ApiCall): Promise<ApiAnswer> {
    const { verb, target, user, metadataOnly } = call;
    const send = () => perform(this.cluster, call);
    if (verb === 'list' || verb === 'dry-run') return send();
    if (verb !== 'get') return send().finally(() => this.recent.forgetObject(target.id));
    const isFound = (answer: ApiAnswer) => typeof answer === 'object' && answer.response.status === 200;
    return (this.#reuses.get(pass) ?? noReuse)(target, [target.version, user, metadataOnly].join(), send, isFound);
  }

  #step(pass: PassId, event: PassEvent): void {
    this.#handle(pass, this.sandbox.stepPass(pass, event));
  }

  #handle(pass: PassId, result: StepResult): void {
    if (!Array.isArray(result)) {
      this.#reuses.delete(pass);
      this.tellScheduler({ passTrapped: { pass, ...result } });
      return;
    }
    for (const action of result) {
      if ('pass' in action) this.perform(action);
      else if (action.do === 'reject') this.#step(pass, { failed: { error: action.message } });
    }
  }
}
