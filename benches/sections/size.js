// What a browser downloads.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { buildWasm } from '../../scripts/lib/build.js';

const LIMIT = 600;

export default function* size() {
  buildWasm();
  const wasm = readFileSync(new URL('../../pkg/wasm/fitout_bg.wasm', import.meta.url));
  const gzipped = gzipSync(wasm, { level: 9 }).length / 1000;
  yield { what: 'the .wasm', figure: `${Math.round(wasm.length / 1000)} kB` };
  yield { what: 'gzipped', figure: `${Math.round(gzipped)} kB`, target: `under ${LIMIT} kB`, met: gzipped < LIMIT };
}
