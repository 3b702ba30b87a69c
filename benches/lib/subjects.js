// What is measured: always the release build of the present source.

import { buildApi, buildWasm } from '../../scripts/lib/build.js';
import { run } from '../../scripts/lib/run.js';
import { cli } from '../../scripts/lib/tools.js';

export function releaseCli() {
  run('cargo', ['build', '--quiet', '--locked', '--release']);
  return cli('release');
}

export const PACKAGE_ENTRY = new URL('../../pkg/dist/node.js', import.meta.url).href;

/** @returns {Promise<typeof import('../../pkg/src/node.ts')>} */
export function releasePackage() {
  buildWasm();
  buildApi();
  return import(PACKAGE_ENTRY);
}
