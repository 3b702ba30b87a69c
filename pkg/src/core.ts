// The one instance of the Wasm. The hosts in js/ call it through here; the package exports only index.ts.

import instantiate, * as bindings from '../wasm/fitout.js';
import { encode } from './encode.ts';
import { host, type WasmSource } from './host.ts';

type Bindings = typeof bindings;
/** The exports that take a request's bytes. */
type Operation = Exclude<
  { [Name in keyof Bindings]: Bindings[Name] extends (request: Uint8Array) => unknown ? Name : never }[keyof Bindings],
  'default' | 'initSync'
>;

let loading: Promise<unknown> | undefined;
/** A trap unwinds nothing, so what the instance would answer after one cannot be trusted. */
let trap: Error | undefined;

/** Loads the Wasm once. A failure is forgotten, so that the next call tries again. */
export async function load(wasm?: WasmSource): Promise<void> {
  loading ??= host
    .open(wasm)
    .then((source) => instantiate(source === undefined ? undefined : { module_or_path: source }))
    .catch((cause: unknown) => {
      loading = undefined;
      throw new Error(
        `cannot load Fitout's WebAssembly module: ${cause instanceof Error ? cause.message : String(cause)}`,
        { cause },
      );
    });
  await loading;
}

/** Calls an export of src/wasm. */
export async function call<Name extends Operation>(name: Name, request: unknown): Promise<ReturnType<Bindings[Name]>> {
  // Encoded first, so that what the caller does to the request while the Wasm loads has no effect.
  const json = encode(request);
  await load();
  if (trap) throw trap;
  try {
    return bindings[name](json) as ReturnType<Bindings[Name]>;
  } catch (cause) {
    trap = new Error("Fitout's WebAssembly module has stopped, as when out of memory; start a new process or worker", {
      cause,
    });
    throw trap;
  }
}
