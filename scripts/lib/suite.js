// The steps of `npm test`.

import { filesUnder } from './files.js';
import { corpus } from './tools.js';

const WASM = ['--target', 'wasm32-unknown-unknown', '--no-default-features', '--features', 'wasm', '--test', 'wasm'];
export const TS_PROJECTS = [
  'tsconfig.json',
  ...['pkg', 'js'].flatMap(filesUnder).filter((path) => path.endsWith('/tsconfig.json')),
];

/** The only Rust tests that are marked as ignored are those that read the corpus. */
export const CORPUS_TESTS = corpus ? ['--', '--include-ignored'] : [];

/** @satisfies {import('./steps.js').Steps} */
export const SUITE = {
  rustfmt: [['cargo', 'fmt', '--check']],
  clippy: [
    ['cargo', 'clippy', '--locked', '--all-targets', '--', '--deny', 'warnings'],
    ['cargo', 'clippy', '--locked', '--lib', ...WASM, '--', '--deny', 'warnings'],
  ],
  // Advisories are left out, as their database needs the network.
  deny: [['cargo', 'deny', '--locked', 'check', 'licenses', 'bans', 'sources']],
  rust: [['cargo', 'test', '--locked', '--no-fail-fast', '--config', 'env.FITOUT_SIMULATIONS="200"', ...CORPUS_TESTS]],
  wasm: [['cargo', 'test', '--locked', ...WASM]],
  build: [
    ['cargo', 'build', '--locked'],
    [process.execPath, 'scripts/build.js'],
  ],
  prettier: [['prettier', '--check', '.']],
  eslint: [['eslint', '--max-warnings', '0', '.']],
  tsc: TS_PROJECTS.map((project) => ['tsc', '--project', project]),
  js: [[process.execPath, 'scripts/test-js.js']],
};
