// What is measured: always the release build of the present source.

import { buildApi, buildWasm } from '../../scripts/lib/build.js';
import { run } from '../../scripts/lib/run.js';
import { cli, toolEnv, which } from '../../scripts/lib/tools.js';

/** Built with the machine's own Rust where there is one, as `cargo install` builds it. */
export function releaseCli() {
  const env = which('cargo') ? process.env : toolEnv;
  run('cargo', ['build', '--quiet', '--locked', '--release'], { env });
  return cli('release');
}

export const PACKAGE_ENTRY = new URL('../../pkg/dist/node.js', import.meta.url).href;

/** @returns {Promise<typeof import('../../pkg/src/node.ts')>} */
export function releasePackage() {
  buildWasm();
  buildApi();
  return import(PACKAGE_ENTRY);
}
