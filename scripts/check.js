// npm run check -- [STEP...]: formats, lints, and runs the tests that need no cluster and no browser.

import { dirname, join } from 'node:path';
import { main } from './lib/run.js';
import { runSteps } from './lib/steps.js';
import { CORPUS_TESTS, SUITE, TS_PROJECTS } from './lib/suite.js';

const CACHE = 'node_modules/.cache';

await main(() =>
  runSteps({
    rustfmt: [['cargo', 'fmt']],
    prettier: [['prettier', '--write', '--cache', '--log-level', 'warn', '.']],
    clippy: SUITE.clippy,
    deny: SUITE.deny,
    rust: [['cargo', 'test', '--locked', '--no-fail-fast', ...CORPUS_TESTS]],
    wasm: SUITE.wasm,
    // `cargo test` has built the command line.
    build: [[process.execPath, 'scripts/build.js', 'package', '--quick']],
    eslint: [['eslint', '--max-warnings', '0', '--cache', '--cache-location', `${CACHE}/eslint/`, '.']],
    tsc: TS_PROJECTS.map((project) => {
      const state = join(CACHE, 'tsc', dirname(project), 'state');
      return ['tsc', '--project', project, '--incremental', '--tsBuildInfoFile', state];
    }),
    js: [[process.execPath, 'scripts/test-js.js', '--quick']],
  }),
);
