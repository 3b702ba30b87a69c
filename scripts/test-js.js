// npm run test:js -- [PATH...] [--test-name-pattern=TEXT]: the JavaScript tests, on what is already built.

import { relative, resolve } from 'node:path';
import { filesUnder } from './lib/files.js';
import { Failure, main, run } from './lib/run.js';
import { root } from './lib/tools.js';

await main(() => {
  const args = process.argv.slice(2);
  const flags = args.filter((arg) => arg.startsWith('-'));
  const prefixes = args.filter((arg) => !arg.startsWith('-')).map((path) => relative(root, resolve(path)));
  const files = ['pkg', 'tests', 'js']
    .flatMap(filesUnder)
    .filter((path) => /\.test\.(js|tsx?)$/.test(path))
    .filter((path) => prefixes.length === 0 || prefixes.some((prefix) => path.startsWith(prefix)));
  if (files.length === 0) throw new Failure(`no test file is under ${prefixes.join(' or ')}`);
  // One file at a time: several start an API server or a browser.
  run(process.execPath, [
    '--import',
    'tsx',
    '--test',
    '--test-concurrency=1',
    '--test-reporter=spec',
    ...flags,
    ...files,
  ]);
});
