// The builds: the Wasm, the package around it, and the hosts in js/.

import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { filesUnder } from './files.js';
import { isDone, once, run } from './run.js';
import { root, toolEnv } from './tools.js';

const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');

/** For every cargo command that targets the Wasm. The remapping keeps the builder's home folder out of the file. */
export const wasmEnv = {
  ...toolEnv,
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: 'wasm-bindgen-test-runner',
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: `--remap-path-prefix=${cargoHome}=/cargo`,
};

const WASM_STAMP = join(root, 'pkg/wasm/.stamp');

/** @param {'wasm' | 'dev'} profile */
function wasmInputs(profile) {
  const inputs = createHash('sha256').update(profile);
  for (const path of ['Cargo.toml', 'Cargo.lock', 'environment.yml', 'scripts/lib/build.js', ...filesUnder('src')]) {
    inputs.update(path).update(readFileSync(join(root, path)));
  }
  return inputs.digest('hex');
}

/** Whether pkg/wasm is the optimised build of the present source. */
export const hasOptimisedWasm = () => isDone(WASM_STAMP, wasmInputs('wasm'));

/** Writes pkg/wasm. @param {'wasm' | 'dev'} profile */
export function buildWasm(profile = 'wasm') {
  once(WASM_STAMP, wasmInputs(profile), () => {
    const options = ['--target', 'web', '--mode', 'no-install', '--no-pack', '--out-dir', 'pkg/wasm'];
    run(
      'wasm-pack',
      ['build', ...(profile === 'dev' ? ['--dev'] : ['--profile', profile]), ...options, '--', '--no-default-features'],
      { env: wasmEnv },
    );
    // wasm-pack leaves one that hides the whole folder from `npm pack`.
    rmSync(join(root, 'pkg/wasm/.gitignore'), { force: true });
  });
}

/** Writes pkg/dist. */
export function buildApi() {
  run('tsc', ['--project', 'pkg', '--noEmit', 'false']);
}

/** Runs the `build` script of each of these folders. @param {string} folders */
export function buildHosts(folders) {
  run('npm', ['run', 'build', '--if-present', '--workspace', folders]);
}
