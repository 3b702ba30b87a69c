// The package's API, and its entry point for browsers, workers and bundlers.

// The generated types name `Symbol.dispose`, which a user's own `lib` may lack.
/// <reference lib="esnext.disposable" preserve="true" />

import type { Diff, DiffRequest, Inspection, InspectRequest, Plan, Rendered, Request } from '../wasm/fitout.js';
import { call, load } from './core.ts';
import { isRecord } from './encode.ts';
import type { WasmSource } from './host.ts';

export type {
  BundleSummary,
  CertificateReport,
  Code,
  Diagnostic,
  Diff,
  DiffRequest,
  File,
  Inspection,
  InspectRequest,
  OperandPlan,
  Options,
  Plan,
  Rendered,
  Request,
  Severity,
  Verdict,
} from '../wasm/fitout.js';
export type { WasmSource };

function withTime(request: unknown, now = new Date()): unknown {
  return isRecord(request) ? { ...request, now: request.now ?? now } : request;
}

/**
 * Loads the Wasm now, or from a place of your choice. Without it, the first call loads the package's own file.
 * Once a load has succeeded this does nothing; after a failure it can be called again.
 */
export async function init(options: { wasm?: WasmSource } = {}): Promise<void> {
  await load(options.wasm);
}

/** Fits the manifests out. Bad input gives `ok: false`, no YAML and a diagnostic for each fault. */
export async function render(request: Request): Promise<Rendered> {
  return call('render', withTime(request));
}

/** Gives each decision that {@link render} makes, with its reason. */
export async function plan(request: Request): Promise<Plan> {
  return call('plan', withTime(request));
}

/** Says what going from `old` to `new` adds, removes, changes and restarts. Secret values are masked. */
export async function diff(request: DiffRequest): Promise<Diff> {
  const now = new Date();
  const sides: unknown = request;
  return call(
    'diff',
    isRecord(sides) ? { ...sides, old: withTime(sides.old, now), new: withTime(sides.new, now) } : sides,
  );
}

/** Gives a verdict for each certificate of the files, and their bundle. With `verify`, checks a server against it. */
export async function inspectCertificates(request: InspectRequest): Promise<Inspection> {
  return call('inspectCertificates', withTime(request));
}
