// The controller's exports of the Wasm. Requests cross as JSON text.

import { readFileSync } from 'node:fs';
import * as wasm from '../../../pkg/wasm/fitout.js';

export function loadCore(file: URL): void {
  wasm.initSync({ module: readFileSync(file) });
}

export const watchList = (input: wasm.ClusterWatchInput): wasm.ClusterWatchList =>
  wasm.clusterWatchList(JSON.stringify(input));

export const nextInLine = (places: wasm.ClusterPlace[]): string[] => wasm.clusterNextInLine(JSON.stringify(places));

/** The caller must `free` it. */
export const startPass = (input: wasm.ClusterInput): wasm.ClusterPass => wasm.clusterPass(JSON.stringify(input));
