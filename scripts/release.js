// npm run release -- [OPTIONS]: builds everything that a user installs into dist/. It publishes nothing.

import { installBuildTools, installSkopeo } from './lib/install.js';
import { main } from './lib/run.js';

await main(async () => {
  installBuildTools();
  installSkopeo();
  // These import npm packages, which a fresh clone has only now.
  const { readOptions } = await import('./release/options.js');
  const { buildRelease } = await import('./release/steps.js');
  buildRelease(readOptions(process.argv.slice(2)));
});
