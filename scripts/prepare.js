// npm runs this before it packs the project or installs it from a git URL or a folder: it builds what is published.

import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { main, run } from './lib/run.js';
import { root } from './lib/tools.js';

const { npm_command: command = '', npm_config_global: global, INIT_CWD: startedIn = root } = process.env;

// It also runs this when a contributor installs the project's own dependencies, which needs no build.
const inProject = !relative(root, realpathSync(startedIn)).startsWith('..');
const isContributor = inProject && global !== 'true' && !['pack', 'publish', 'link'].includes(command);

if (!isContributor) {
  // The flags of the outer npm must not reach the ones that the build starts. Its output may be JSON, so ours stays out.
  const env = { ...process.env, npm_config_global: 'false', npm_config_dry_run: 'false' };
  await main(() => run(process.execPath, ['scripts/build.js', 'package'], { env, stdio: ['ignore', 2, 2] }));
}
