// An instance of the Wasm. Events and actions cross as JSON text.

import { createContext, Script } from 'node:vm';
import type { Action, Event, Program, Setup } from '../../../pkg/wasm/fitout.js';
import publicRoots from '../../../pkg/wasm/public-roots.js';
import bindings from './bindings.js';

// Only a script can be given a time limit, and that stops the Wasm that it has called too.
const script = new Script('work()');
const context = createContext();

export class Instance {
  readonly #program: Program;

  constructor(module: WebAssembly.Module, setup: Setup) {
    const exports = bindings();
    exports.initSync({ module });
    exports.supplyPublicRoots(publicRoots);
    this.#program = new exports.Program(JSON.stringify(setup));
  }

  /** Throws when it runs out of memory, stack or time. That unwinds nothing, so it must not be called again. */
  step(event: Event, body: string, timeLimit?: number): Action[] {
    const work = () => JSON.parse(this.#program.step(JSON.stringify(event), body, Date.now())) as Action[];
    if (timeLimit === undefined) return work();
    context.work = work;
    try {
      return script.runInContext(context, { timeout: Math.ceil(timeLimit) }) as Action[];
    } finally {
      context.work = undefined;
    }
  }
}
