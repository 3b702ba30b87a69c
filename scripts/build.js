// npm run build -- [wasm | package] [--dev]
// `wasm` stops after the Wasm and its API, and `package` after what is published. `--dev` is quick and unoptimised.

import { parseArgs } from 'node:util';
import { buildApi, buildHosts, buildWasm } from './lib/build.js';
import { installBuildTools } from './lib/install.js';
import { main } from './lib/run.js';

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: 'boolean' } }, allowPositionals: true });
  installBuildTools();
  buildWasm(values.dev ? 'dev' : 'wasm');
  buildApi();
  if (!positionals.includes('wasm')) buildHosts(positionals.includes('package') ? 'js/controller' : 'js');
});
