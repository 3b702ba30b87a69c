// npm run test:js -- [PATH...] [--quick] [--test-name-pattern=TEXT]: the JavaScript tests, on what is already built.
// `--quick` leaves out those that need a cluster or a browser.

import { relative, resolve } from 'node:path';
import { filesUnder } from './lib/files.js';
import { Failure, main, run } from './lib/run.js';
import { node, root } from './lib/tools.js';

/** These start a cluster or a browser, or read what is built for a browser. */
const SLOW_FOLDERS = ['tests/cluster/', 'tests/console/', 'js/preview/'];
/** Elsewhere, a suite that starts a browser says so in its name. */
const BROWSER_SUITES = '^Chromium |in (Chromium|a browser)$';

await main(() => {
  const args = process.argv.slice(2);
  const isQuick = args.includes('--quick');
  const flags = args.filter((arg) => arg.startsWith('-') && arg !== '--quick');
  const prefixes = args.filter((arg) => !arg.startsWith('-')).map((path) => relative(root, resolve(path)));
  const files = ['pkg', 'tests', 'js']
    .flatMap(filesUnder)
    .filter((path) => /\.test\.(js|tsx?)$/.test(path))
    .filter((path) => !isQuick || !SLOW_FOLDERS.some((folder) => path.startsWith(folder)))
    .filter((path) => prefixes.length === 0 || prefixes.some((prefix) => path.startsWith(prefix)));
  if (files.length === 0) throw new Failure(`no test file is under ${prefixes.join(' or ')}`);
  const runner = ['--import', 'tsx', '--test', '--test-reporter=spec', ...flags];
  // Node 20 cannot skip by name.
  if (isQuick) run(node(22), [...runner, '--test-concurrency=2', `--test-skip-pattern=${BROWSER_SUITES}`, ...files]);
  // One file at a time: several start an API server or a browser.
  else run(process.execPath, [...runner, '--test-concurrency=1', ...files]);
});
