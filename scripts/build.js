// npm run build -- [wasm | package] [--dev | --quick]
// `wasm` stops after the Wasm and its API, and `package` after what is published. `--dev` is quick and unoptimised.
// `--quick` is the same, but keeps an optimised Wasm that is up to date.

import { parseArgs } from 'node:util';
import { buildApi, buildHosts, buildWasm, hasOptimisedWasm } from './lib/build.js';
import { installBuildTools } from './lib/install.js';
import { main } from './lib/run.js';

await main(() => {
  const { values, positionals } = parseArgs({
    options: { dev: { type: 'boolean' }, quick: { type: 'boolean' } },
    allowPositionals: true,
  });
  installBuildTools();
  const isDev = values.dev ?? (values.quick && !hasOptimisedWasm());
  buildWasm(isDev ? 'dev' : 'wasm');
  buildApi();
  if (!positionals.includes('wasm')) buildHosts(positionals.includes('package') ? 'js/controller' : 'js');
});
