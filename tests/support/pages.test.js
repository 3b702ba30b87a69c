import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { launchChromium, serve } from './browser.js';
import { click, openPage, settled, shown, shownNow } from './pages.js';

/** Each is begun by a click, marks nothing as busy, and takes many frames. */
const LATE_WORK = {
  'a request that follows another': `await (await fetch('/slow')).text(); await new Promise(requestAnimationFrame); await fetch('/slow')`,
  'a worker': `const worker = new Worker('/worker.js'); worker.postMessage(0); await new Promise((r) => (worker.onmessage = r))`,
  'an animation': `await button.animate({ opacity: 0.5 }, 500).finished`,
};

describe('the helpers for pages, in Chromium', () => {
  let browser, site;
  before(async () => ([browser, site] = await Promise.all([launchChromium(), serve(import.meta.dirname)])));
  after(() => Promise.all([browser?.close(), site?.close()]));

  async function open(t, html) {
    const page = await openPage(t, browser, site.origin);
    const files = {
      '/': { contentType: 'text/html', body: `<div class="fitout" style="margin: 100px">${html}</div>` },
      '/worker.js': { contentType: 'text/javascript', body: 'onmessage = () => setTimeout(postMessage, 500, 0)' },
    };
    await page.context().route('**/*', (route) => {
      const file = files[new URL(route.request().url()).pathname];
      setTimeout(() => void route.fulfill(file ?? { body: '' }).catch(() => {}), file ? 0 : 500);
    });
    await page.goto('/');
    return page;
  }

  for (const [name, work] of Object.entries(LATE_WORK)) {
    test(`a page has not settled before the end of ${name}`, async (t) => {
      const script = `button.onclick = async () => { ${work}; button.textContent = 'Done'; }`;
      const page = await open(t, `<button id="button">Start</button><script>${script}</script>`);
      await page.getByRole('button').click();
      await settled(page);
      assert.equal(await shownNow(page.getByRole('button')), 'Done');
    });
  }

  test('what a resting pointer has opened does not take the next click', async (t) => {
    const style = '<style>p:hover::after { content: ""; position: fixed; inset: 50px }</style>';
    const page = await open(t, `${style}<p>Rest here</p><button onclick="this.textContent = 'Done'">Start</button>`);
    await page.getByText('Rest here').hover();
    await click(page.getByRole('button'));
    assert.equal(await shown(page.getByRole('button')), 'Done');
  });
});
