// The one instance of the Wasm. The hosts in js/ call it through here; the package exports only index.ts.

import instantiate, * as bindings from '../wasm/fitout.js';
import { decode, encode } from './encode.ts';
import { host, type WasmSource } from './host.ts';

type Bindings = typeof bindings;
/** The exports that take a request's bytes. */
type Operation = {
  [Name in keyof Bindings]: Bindings[Name] extends (request: Uint8Array) => string ? Name : never;
}[keyof Bindings];
type Answer<Name extends Operation> = Exclude<ReturnType<Bindings[Name]>['answer'], undefined>;

let loading: Promise<unknown> | undefined;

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
export async function call<Name extends Operation>(name: Name, request: unknown): Promise<Answer<Name>> {
  return decode(await callForText(name, request)) as Answer<Name>;
}

/** Gives the answer still encoded. Text passes from a worker to its page far faster than objects do. */
export async function callForText(name: Operation, request: unknown): Promise<string> {
  // Encoded first, so that what the caller does to the request while the Wasm loads has no effect.
  const json = encode(request);
  await load();
  const answer = guarded(() => bindings[name](json));
  if (!bindings.lackedPublicRoots()) return answer;
  const { default: roots } = await import('../wasm/public-roots.js');
  return guarded(() => {
    bindings.supplyPublicRoots(roots);
    return bindings[name](json);
  });
}

function guarded(work: () => string): string {
  try {
    return work();
  } catch (cause) {
    // A trap unwinds nothing, so what this instance would answer afterwards cannot be trusted.
    bindings.discardInstance();
    bindings.renewInstance();
    throw new Error("Fitout's WebAssembly module stopped during this call, as when out of memory", { cause });
  }
}
