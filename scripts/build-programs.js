// npm run build:programs -- FOLDER: compiles a release's programs for the platforms that this machine can, and writes
// FOLDER/PLATFORM/fitout. `npm run release -- --programs FOLDER` takes them, so that several machines make one release.

import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Failure, main } from './lib/run.js';
import { buildPrograms } from './release/programs.js';

await main(() => {
  const folder = process.argv[2];
  if (!folder || folder.startsWith('-')) throw new Failure('usage: npm run build:programs -- FOLDER');
  const { programs, leftOut } = buildPrograms();
  for (const [platform, path] of Object.entries(programs)) {
    const copy = join(folder, platform, basename(path));
    cpSync(path, copy);
    console.log(`wrote ${copy}`);
  }
  for (const reason of leftOut) console.log(`left out ${reason}`);
});
