// The controller's exports of the Wasm. Requests cross as JSON text, and an instance that has trapped is never used again.

import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createContext, Script } from 'node:vm';
import type * as wasm from '../../../pkg/wasm/fitout.js';
import bindings from './bindings.js';
import { describe } from './log.ts';
import { collectGarbage, MEBIBYTE } from './memory.ts';

/** Its memory never shrinks, so an instance that has grown past this is let go once it is idle. */
const BLOATED = 48 * MEBIBYTE;
/** Not for ever, as a busy machine or a large neighbour may have been the cause. */
const OVERRUN_REMEMBERED = 600_000;

const fingerprint = (input: wasm.ClusterInput) => hash('sha256', JSON.stringify({ ...input, now: '' }));

/** One Operand's input went past a limit. */
export class Overrun extends Error {
  constructor(
    readonly limit: wasm.ClusterObstacle,
    message: string,
  ) {
    super(message);
  }
}

class Instance {
  readonly #exports = bindings();
  readonly #memory: WebAssembly.Memory;
  trapped = false;
  passes = 0;

  constructor(module: WebAssembly.Module) {
    this.#memory = this.#exports.initSync({ module }).memory;
  }

  get isSpent(): boolean {
    return this.trapped || (this.passes === 0 && this.#memory.buffer.byteLength > BLOATED);
  }

  /** A trap unwinds nothing: the stack pointer and the allocator stay as they were at that moment. */
  call<T>(work: (exports: typeof wasm) => T): T {
    if (this.trapped) throw new Error('another plan stopped the core during this pass');
    try {
      return work(this.#exports);
    } catch (error) {
      this.trapped = true;
      throw new Overrun({ of: 'core' }, describe(error));
    }
  }
}

/** One attempt to bring an Operand up to date. The caller must `free` it. */
export class Pass {
  #held: { instance: Instance; pass: wasm.ClusterPass } | undefined;

  constructor(instance: Instance, pass: wasm.ClusterPass) {
    this.#held = { instance, pass };
    instance.passes++;
  }

  needs = () => this.#call((pass) => pass.needs());
  claims = () => this.#call((pass) => pass.claims());
  next = () => this.#call((pass) => pass.next());
  admit = (others: wasm.ClusterPlace[]) => this.#call((pass) => pass.admit(JSON.stringify(others)));
  contest = (claims: wasm.ClusterClaim[]) => this.#call((pass) => pass.contest(JSON.stringify(claims)));
  answer = (slot: number, answer: wasm.ClusterAnswer) =>
    this.#call((pass) => pass.answer(slot, JSON.stringify(answer)));

  free(): void {
    if (this.#held?.instance.trapped === false) {
      this.#held.instance.passes--;
      this.#call((pass) => pass.free());
    }
    this.#held = undefined;
  }

  #call<T>(work: (pass: wasm.ClusterPass) => T): T {
    if (!this.#held) throw new Error('the pass has ended');
    const { instance, pass } = this.#held;
    return instance.call(() => work(pass));
  }
}

export class Core {
  readonly #module: WebAssembly.Module;
  // Only a script can be given a time limit, and that stops the Wasm that it has called too.
  readonly #script = new Script('work()');
  readonly #context = createContext();
  /** Inputs that stopped the core. Each such stop also ends the other passes that are under way. */
  readonly #overran = new Set<string>();
  #instance: Instance | undefined;

  /** `longestPlan` is in milliseconds. Nothing else runs during a plan, not even the Lease's renewal. */
  constructor(
    file: URL,
    private readonly longestPlan: number,
  ) {
    this.#module = new WebAssembly.Module(readFileSync(file));
  }

  watchList(input: wasm.ClusterWatchInput): wasm.ClusterWatchList {
    return this.#current().call((exports) => this.#timed(() => exports.clusterWatchList(JSON.stringify(input))));
  }

  nextInLine(places: wasm.ClusterPlace[]): string[] {
    return this.#current().call((exports) => exports.clusterNextInLine(JSON.stringify(places)));
  }

  startPass(input: wasm.ClusterInput): Pass {
    if (this.#overran.size > 0 && this.#overran.has(fingerprint(input))) {
      throw new Overrun({ of: 'core' }, 'the same input has stopped the core before');
    }
    const instance = this.#current();
    try {
      return new Pass(
        instance,
        instance.call((exports) => this.#timed(() => exports.clusterPass(JSON.stringify(input)))),
      );
    } catch (error) {
      this.#remember(fingerprint(input));
      throw error;
    }
  }

  #remember(overrun: string): void {
    this.#overran.add(overrun);
    setTimeout(() => this.#overran.delete(overrun), OVERRUN_REMEMBERED).unref();
  }

  /** Gives back the memory of an instance that is of no more use. */
  tidy(): void {
    if (!this.#instance?.isSpent) return;
    this.#instance = undefined;
    collectGarbage();
  }

  #current(): Instance {
    this.tidy();
    return (this.#instance ??= new Instance(this.#module));
  }

  #timed<T>(work: () => T): T {
    this.#context.work = work;
    try {
      return this.#script.runInContext(this.#context, { timeout: Math.ceil(this.longestPlan) }) as T;
    } finally {
      this.#context.work = undefined;
    }
  }
}
