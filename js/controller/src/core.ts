// Instances of the Wasm. Events cross as JSON text, and an instance that has trapped is never used again.

import { createContext, Script } from 'node:vm';
import type * as wasm from '../../../pkg/wasm/fitout.js';
import { describe } from './log.ts';
import { MEBIBYTE } from './memory.ts';

/** An instance's memory never shrinks, so one that has grown past this is worth replacing. */
const BLOATED = 48 * MEBIBYTE;
/** Milliseconds. Not for ever, as a busy machine or a large neighbour may have been the cause. */
const TRAP_REMEMBERED = 600_000;

/** Gives a fresh copy of wasm-bindgen's module, which can hold only one instance. */
export type Bindings = () => Pick<typeof wasm, 'initSync' | 'Controller'>;

/** The Wasm ran out of memory, stack or time. The core reports every other error as an action. */
export class Trap extends Error {}

/** One `Controller` of the core, with its own memory. */
export class Instance {
  trapped = false;

  constructor(
    private readonly controller: wasm.Controller,
    private readonly memory: WebAssembly.Memory,
    private readonly withTimeLimit: <T>(work: () => T) => T,
  ) {}

  get isBloated(): boolean {
    return this.memory.buffer.byteLength > BLOATED;
  }

  /** A trap unwinds nothing: the stack pointer and the allocator stay as they were at that moment. */
  step(event: wasm.Event, { timed = false } = {}): wasm.Action[] {
    if (this.trapped) throw new Error('the core has trapped, and must not be called again');
    const json = JSON.stringify(event);
    const work = () => this.controller.step(json, Date.now());
    try {
      return timed ? this.withTimeLimit(work) : work();
    } catch (error) {
      this.trapped = true;
      // Only its message is kept, as the error's stack trace would keep the instance's memory alive.
      throw new Trap(describe(error));
    }
  }
}

export class Core {
  // Only a script can be given a time limit, and that stops the Wasm that it has called too.
  readonly #script = new Script('work()');
  readonly #context = createContext();
  readonly #traps = new Set<string>();

  /** `longestPlan` is in milliseconds. Nothing else runs during a plan, not even the Lease's renewal. */
  constructor(
    private readonly module: WebAssembly.Module,
    private readonly bindings: Bindings,
    private readonly longestPlan: number,
  ) {}

  instantiate(setup: wasm.Setup): Instance {
    const exports = this.bindings();
    const { memory } = exports.initSync({ module: this.module });
    return new Instance(new exports.Controller(JSON.stringify(setup)), memory, this.#withTimeLimit);
  }

  /** Remembers the inputs of a step that trapped, as trying them again would end the other passes again too. */
  rememberTrap(fingerprint: string): void {
    this.#traps.add(fingerprint);
    setTimeout(() => this.#traps.delete(fingerprint), TRAP_REMEMBERED).unref();
  }

  hasTrapped(fingerprint: string): boolean {
    return this.#traps.has(fingerprint);
  }

  readonly #withTimeLimit = <T>(work: () => T): T => {
    this.#context.work = work;
    try {
      return this.#script.runInContext(this.#context, { timeout: Math.ceil(this.longestPlan) }) as T;
    } finally {
      this.#context.work = undefined;
    }
  };
}
