// Requests and answers cross as JSON text. The core judges a request's shape, so nothing is checked or dropped here.

import { host } from './host.ts';

/** Far deeper than any real request. */
const MAX_DEPTH = 16;

/** Unlike `instanceof`, this also knows values from another realm, such as a test runner's sandbox. */
function typeOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeOf(value) === 'Object';
}

function toJson(value: unknown, parents: unknown[]): unknown {
  const type = typeOf(value);
  if (['String', 'Boolean', 'Null', 'Undefined', 'Date'].includes(type) || Number.isFinite(value)) return value;
  if (type === 'Uint8Array') return { base64: host.base64(value as Uint8Array) };
  if (parents.length < MAX_DEPTH && !parents.includes(value)) {
    const path = [...parents, value];
    if (Array.isArray(value)) return value.map((item) => toJson(item, path));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toJson(item, path)]));
  }
  // JSON.stringify would throw on the rest, or make it `{}` or nothing. No field takes this, so the core refuses it.
  return { [`[object ${type}]`]: '' };
}

/** As bytes, since wasm-bindgen copies a string one character at a time. */
export function encode(request: unknown): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(toJson(request, []) ?? null));
}

/** An answer's `yaml` follows its JSON, on the next line. */
export function decode(answer: string): unknown {
  const end = answer.indexOf('\n');
  if (end < 0) return JSON.parse(answer);
  return { ...(JSON.parse(answer.slice(0, end)) as object), yaml: answer.slice(end + 1) };
}
