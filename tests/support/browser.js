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

/** Chromium loads the address bar's popups as pages for every context, which costs as much as the page under test. */
const ADDRESS_BAR_POPUPS = 'WebUIOmniboxPopup,WebUIOmniboxAimPopup';

export async function launchChromium() {
  const options = chromiumOptions();
  // Only the last `--disable-features` counts, and only a launch shows which features Playwright disables.
  const trial = await chromium.launchServer({ ...options, host: '127.0.0.1' });
  const disabled = trial.process().spawnargs.findLast((arg) => arg.startsWith('--disable-features='));
  await trial.kill();
  return chromium.launch({ ...options, args: [...options.args, `${disabled},${ADDRESS_BAR_POPUPS}`] });
}

/** A page in a context of its own. Its time limit is generous: it is not a measure of speed. */
export async function newPage(browser, options) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(PATIENCE);
  return context.newPage();
}
