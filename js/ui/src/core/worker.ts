// Runs the core off the page's thread. A worker that is loaded by URL may also compile Wasm where the page may not.

import { expose } from 'comlink';
import { callForText } from '../../../../pkg/src/core.ts';
import { host } from '../../../../pkg/src/host.ts';

/** Its name holds a hash of its content. */
const WASM = new URL('../../../../pkg/wasm/fitout_bg.wasm', import.meta.url);

/** Newer consoles forbid the browser to keep a plugin's files, so the worker keeps the largest itself. */
async function keptWasm(): Promise<Response> {
  const cache = await caches.open('fitout');
  const kept = await cache.match(WASM);
  if (kept) return kept;
  await Promise.all((await cache.keys()).map((earlier) => cache.delete(earlier)));
  const response = await fetch(WASM);
  // A login page comes with the status 200 too.
  if (response.headers.get('content-type') === 'application/wasm') cache.put(WASM, response.clone()).catch(() => {});
  return response;
}

// Where the browser gives no storage, as over plain HTTP, the file is fetched as usual.
host.open = () => keptWasm().catch(() => undefined);

expose(callForText);
