// What a browser downloads.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { buildWasm, WASM_FILE } from '../../scripts/lib/build.js';

const LIMIT = 900;

export default function* size() {
  buildWasm();
  const wasm = readFileSync(WASM_FILE);
  const gzipped = gzipSync(wasm, { level: 9 }).length / 1000;
  yield { what: 'the .wasm', figure: `${Math.round(wasm.length / 1000)} kB` };
  yield { what: 'gzipped', figure: `${Math.round(gzipped)} kB`, target: `under ${LIMIT} kB`, met: gzipped < LIMIT };
}
