// The builds: the Wasm, the package around it, and the hosts in js/.

import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { filesUnder } from './files.js';
import { isDone, once, run } from './run.js';
import { root, targetDir, toolEnv } from './tools.js';

const cargoHome = process.env.CARGO_HOME ?? join(homedir(), '.cargo');

/** For every cargo command that targets the Wasm. The remapping keeps the builder's home folder out of the file. */
export const wasmEnv = {
  ...toolEnv,
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: 'wasm-bindgen-test-runner',
  CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: `--remap-path-prefix=${cargoHome}=/cargo`,
};

const TARGET = 'wasm32-unknown-unknown';
export const WASM_FILE = join(root, 'pkg/wasm/fitout_bg.wasm');
// The usual inlining makes the gzip a tenth larger; inlining only tiny functions gains speed at no such cost.
// Like functions side by side compress best.
const WASM_OPT = [
  '-O2',
  '--one-caller-inline-max-function-size=0',
  '--always-inline-max-function-size=20',
  '--reorder-functions-by-name',
];
const WASM_STAMP = join(root, 'pkg/wasm/.stamp');

/** @param {'wasm' | 'dev'} profile */
function wasmInputs(profile) {
  const inputs = createHash('sha256').update(profile);
  for (const path of [
    'Cargo.toml',
    'Cargo.lock',
    'build.rs',
    'environment.yml',
    'scripts/lib/build.js',
    ...filesUnder('src'),
  ]) {
    inputs.update(path).update(readFileSync(join(root, path)));
  }
  return inputs.digest('hex');
}

/** Whether pkg/wasm is the optimised build of the present source. */
export const hasOptimisedWasm = () => isDone(WASM_STAMP, wasmInputs('wasm'));

/**
 * Makes a module of the file that build.rs has written, so that any bundler can load it when it is needed.
 * @param {string} messages Cargo's, as JSON lines.
 */
function writePublicRoots(messages) {
  // Fitout's own package is the only one with a path.
  const folder = /"build-script-executed","package_id":"path\+.*"out_dir":"([^"]+)"/.exec(messages)?.[1] ?? '';
  const roots = JSON.stringify(readFileSync(join(folder, 'public-roots.txt'), 'utf8'));
  const version = /name = "webpki-root-certs"\s+version = "(.+)"/.exec(readFileSync(join(root, 'Cargo.lock'), 'utf8'));
  const credit = `Mozilla's root certificates, from webpki-root-certs ${version?.[1] ?? ''}, under CDLA-Permissive-2.0.`;
  writeFileSync(join(root, 'pkg/wasm/public-roots.js'), `/*! ${credit} */\nexport default ${roots};\n`);
  writeFileSync(join(root, 'pkg/wasm/public-roots.d.ts'), 'declare const roots: string;\nexport default roots;\n');
}

/** Writes pkg/wasm. @param {'wasm' | 'dev'} profile */
export function buildWasm(profile = 'wasm') {
  once(WASM_STAMP, wasmInputs(profile), () => {
    // The crate type is not in Cargo.toml, as Cargo skips link-time optimisation for a library that is also an rlib.
    const library = ['--lib', '--crate-type', 'cdylib', '--no-default-features', '--features', 'wasm'];
    const flags = ['--target', TARGET, '--profile', profile, '--message-format', 'json-render-diagnostics'];
    const messages = run('cargo', ['rustc', '--locked', ...library, ...flags], {
      env: wasmEnv,
      stdio: ['inherit', 'pipe', 'inherit'],
    });
    const compiled = join(targetDir, TARGET, profile === 'dev' ? 'debug' : profile, 'fitout.wasm');
    run('wasm-bindgen', [compiled, '--target', 'web', '--out-dir', 'pkg/wasm']);
    writePublicRoots(messages);
    if (profile !== 'dev') run('wasm-opt', [WASM_FILE, ...WASM_OPT, '--output', WASM_FILE]);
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
