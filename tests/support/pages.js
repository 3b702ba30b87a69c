// Drives Fitout's pages as a user does, and notes everything that a page must not do.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import axe from 'axe-core';
import { eventually, PATIENCE } from '../cluster/harness/processes.js';

const BUSY = '[aria-busy=true], .fitout-loading';

/** A page whose errors, policy violations and requests to other origins fail test `t`. */
export async function openPage(t, browser, origin, { cookies = {}, ...options } = {}) {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1440, height: 900 },
    reducedMotion: 'reduce',
    ...options,
  });
  await context.addCookies(
    Object.entries(cookies).map(([name, value]) => ({ name, value: String(value), url: origin })),
  );
  // Generous: it is not a measure of speed.
  context.setDefaultTimeout(PATIENCE);
  const page = await context.newPage();
  const faults = [];
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`a request left the origin: ${request.url()}`);
  });
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'beforeunload') faults.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.accept();
  });
  await page.addInitScript(() => {
    document.addEventListener('securitypolicyviolation', (event) => {
      reportError(new Error(`${event.violatedDirective} forbids ${event.blockedURI}`));
    });
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Waits until what is shown belongs to what was typed. */
export async function settled(page) {
  await page.waitForFunction((busy) => document.querySelector('.fitout') && !document.querySelector(busy), BUSY);
}

export async function choose(page, label, option) {
  await page
    .getByRole('button', { name: new RegExp(`^${label}(:|$)`) })
    .and(page.locator('.fitout-choice'))
    .click();
  await page
    .getByRole('option')
    .filter({ has: page.getByText(option, { exact: true }) })
    .click();
  await settled(page);
}

export async function openTab(page, name) {
  await page.getByRole('tab', { name }).click();
  await settled(page);
}

/** Its text, on one line. */
export const shown = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ');

export const editorOf = (page) => page.getByRole('textbox', { name: /^Text of / });

export async function replaceText(page, text) {
  await editorOf(page).click();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
  await settled(page);
}

/** Drags real files or folders onto the page, as from a file manager. */
export async function drop(page, files) {
  const session = await page.context().newCDPSession(page);
  const { x, y } = await page.getByRole('region', { name: 'Files' }).boundingBox();
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', {
      type,
      x: x + 100,
      y: y + 200,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

/** Runs in the page. Gives nothing if the view was busy at any time, as axe takes a dimmed view for low contrast. */
async function violationsWhileSettled(busy) {
  let wasBusy = Boolean(document.querySelector(busy));
  const observer = new MutationObserver(() => (wasBusy ||= Boolean(document.querySelector(busy))));
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ['aria-busy'] });
  const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
  observer.disconnect();
  return wasBusy ? undefined : violations;
}

/** Fails on what axe finds serious. With FITOUT_SCREENSHOTS set to a folder, it also leaves pictures there. */
export async function inspect(page, name) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  // An event from the cluster can make a settled view busy again.
  const violations = await eventually(async () => {
    await settled(page);
    // A colour in mid-transition would fail the contrast check.
    await page.waitForFunction(() =>
      document
        .getAnimations()
        .every(({ playState, effect }) => playState !== 'running' || effect.getTiming().iterations > 1),
    );
    return (await page.evaluate(violationsWhileSettled, BUSY)) ?? false;
  });
  for (const width of process.env.FITOUT_SCREENSHOTS ? [1280, 1440] : []) {
    await page.setViewportSize({ width, height: 900 });
    await page.screenshot({ path: join(process.env.FITOUT_SCREENSHOTS, `${name}-${width}.png`) });
  }
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${name}: ${id}: ${node.html} ${node.failureSummary}`)),
    [],
  );
}
