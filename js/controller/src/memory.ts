// V8's settings. Imported first, so that they hold while the other modules load.

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

export const MEBIBYTE = 1 << 20;
const WASM_PAGE = 1 << 16;

// Plans pass through as short-lived text, and V8 would answer by growing its young generation to tens of MiB.
setFlagsFromString('--semi-space-growth-factor=1');
// Past this the core traps, and is started afresh. Past the pod's limit, the kernel would end the process.
setFlagsFromString(`--wasm-max-mem-pages=${(192 * MEBIBYTE) / WASM_PAGE}`);
// Optimising Wasm takes tens of MiB that the process keeps, so it is saved for the code that really is hot.
setFlagsFromString('--wasm-tiering-budget=200000000');
setFlagsFromString('--wasm-num-compilation-tasks=1');
setFlagsFromString('--expose-gc');

export const collectGarbage = runInNewContext('gc') as () => void;

/** From about this length on, a text goes straight to the part of the heap that is seldom collected. */
const LARGE_TEXT = 128 << 10;
let uncollected = 0;

/** V8 would let the large texts that have passed through, such as a bundle for each namespace, pile up to 60 MiB. */
export function noteText({ length }: string): void {
  if (length >= LARGE_TEXT) uncollected += length;
  if (uncollected < 4 * MEBIBYTE) return;
  uncollected = 0;
  collectGarbage();
}
