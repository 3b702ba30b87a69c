// Opens a folder's pages in Chromium.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { chromium } from 'playwright-core';
import sirv from 'sirv';
import { chromiumOptions } from '../../scripts/lib/tools.js';
import { PATIENCE } from '../cluster/harness/processes.js';

/** Serves `folder` on loopback. */
export async function serve(folder) {
  const server = createServer(sirv(folder, { dev: true })).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const launchChromium = () => chromium.launch(chromiumOptions());

/** A page in a context of its own. Its time limit is generous: it is not a measure of speed. */
export async function newPage(browser, options) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(PATIENCE);
  return context.newPage();
}
