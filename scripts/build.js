// npm run build: everything. With `wasm`: only the Wasm and the package around it. With `--dev`: quickly, unoptimised.

import { parseArgs } from 'node:util';
import { buildApi, buildHosts, buildWasm } from './lib/build.js';
import { installBuildTools } from './lib/install.js';
import { main } from './lib/run.js';

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: 'boolean' } }, allowPositionals: true });
  installBuildTools();
  buildWasm(values.dev ? 'dev' : 'release');
  buildApi();
  if (!positionals.includes('wasm')) buildHosts();
});
