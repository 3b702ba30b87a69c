import type { Action, Event, LoadResult, PassEvent, PassId, Setup } from '../../../pkg/wasm/fitout.js';
import { type Core, type Instance, Trap } from './core.ts';
import { collectGarbage } from './memory.ts';

/** A pass is lost with its instance. `culprit` says that one of its own steps was the cause. */
interface LostPass {
  culprit: boolean;
  error: string;
}

export type StepResult = Action[] | LostPass;

interface Pass {
  /** Absent once another pass has made it trap. */
  instance: Instance | undefined;
  /** The id and version of everything that it has been given. */
  inputs: string[];
}

const versionsOf = (results: LoadResult[]): string[] =>
  results.flatMap(({ objects, forbidden }) => [...objects.map(({ id, version }) => `${id}@${version}`), ...forbidden]);

/** Runs the steps that parse users' input, apart from the scheduler, in an instance that can be thrown away. */
export class Sandbox {
  readonly #passes = new Map<PassId, Pass>();
  #instance: Instance | undefined;

  constructor(
    private readonly core: Core,
    private readonly setup: Setup,
  ) {}

  start(id: PassId): void {
    this.#passes.set(id, { instance: this.#current(), inputs: [] });
  }

  end(id: PassId): void {
    this.#passes.delete(id);
    this.#tidy();
  }

  /** A pass that is lost has ended. */
  stepPass(id: PassId, event: PassEvent): StepResult {
    const pass = this.#passes.get(id);
    if (!pass) throw new Error(`pass ${id} is not under way`);
    const result = this.#stepPass(id, pass, event);
    if (!Array.isArray(result)) this.end(id);
    return result;
  }

  /** A Blueprint that makes the core trap is left out. Its own Operands report that. */
  stepBlueprints(blueprints: string[]): Action[] {
    const step = (some: string[]) => this.#step(this.#current(), { blueprints: some }, true);
    const all = step(blueprints);
    if (Array.isArray(all)) return all;
    const harmless = step(blueprints.filter((blueprint) => Array.isArray(step([blueprint]))));
    if (Array.isArray(harmless)) return harmless;
    throw new Error(harmless.error);
  }

  #stepPass(id: PassId, pass: Pass, event: PassEvent): StepResult {
    if (!pass.instance) return { culprit: false, error: 'another plan stopped the core during this pass' };
    if (!('loaded' in event)) return this.#step(pass.instance, { pass: { id, event } }, false);
    // Only a step that brings inputs can plan, so only that is timed.
    pass.inputs.push(...versionsOf(event.loaded));
    const fingerprint = pass.inputs.toSorted().join(' ');
    if (this.core.hasTrapped(fingerprint)) {
      const error = 'the same input has stopped the core before';
      // This frees the pass's memory.
      this.#step(pass.instance, { pass: { id, event: { failed: { error } } } }, false);
      return { culprit: true, error };
    }
    const result = this.#step(pass.instance, { pass: { id, event } }, true);
    if (!Array.isArray(result)) this.core.rememberTrap(fingerprint);
    return result;
  }

  #step(instance: Instance, event: Event, timed: boolean): StepResult {
    try {
      return instance.step(event, { timed });
    } catch (error) {
      if (!(error instanceof Trap)) throw error;
      for (const pass of this.#passes.values()) pass.instance = undefined;
      return { culprit: true, error: error.message };
    }
  }

  #current(): Instance {
    this.#tidy();
    return (this.#instance ??= this.core.instantiate(this.setup));
  }

  /** Gives back the memory of an instance that has trapped, or that is bloated and idle. */
  #tidy(): void {
    if (!this.#instance?.trapped && !(this.#passes.size === 0 && this.#instance?.isBloated)) return;
    this.#instance = undefined;
    // Later, when no frame of the stack holds the instance any more.
    queueMicrotask(collectGarbage);
  }
}
