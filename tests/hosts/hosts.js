// The places where the package runs, and the command line that they must agree with.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, node, NODE_VERSIONS, root } from '../../scripts/lib/tools.js';
import { run } from '../../scripts/lib/run.js';
import { launchChromium, newPage, serve } from '../support/browser.js';

const NODE_PROGRAM = `
  import { text } from 'node:stream/consumers';
  import * as fitout from 'fitout';
  import { answer } from './tests/hosts/driver.js';
  process.stdout.write(await answer(fitout, process.argv[1], await text(process.stdin)));
`;

const nodeHost = (major) => ({
  call(name, request) {
    const args = ['--input-type=module', '--eval', NODE_PROGRAM, name];
    return JSON.parse(run(node(major), args, { input: JSON.stringify(request), stdio: 'pipe' }));
  },
  close() {},
});

async function chromiumHost() {
  const browser = await launchChromium();
  const site = await serve(root);
  const page = await newPage(browser);
  await page.goto(`${site.origin}/tests/hosts/index.html`);
  return {
    page,
    async call(name, request) {
      const evaluated = page.evaluate(
        async (args) => (await import('/tests/hosts/driver.js')).answer(await import('/pkg/dist/index.js'), ...args),
        [name, JSON.stringify(request)],
      );
      return JSON.parse(await evaluated);
    },
    async close() {
      await browser.close();
      site.close();
    },
  };
}

/** How to start each host, by name. */
export const HOSTS = {
  ...Object.fromEntries(Object.keys(NODE_VERSIONS).map((major) => [`Node ${major}`, () => nodeHost(major)])),
  Chromium: chromiumHost,
};

export function fitout(args, input) {
  return spawnSync(cli(), args, { cwd: root, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

/** The files that the command line reads from a folder, under the names that it gives them. */
export function filesOf(folder, base = root) {
  return readdirSync(join(base, folder), { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesOf(path, base);
      return /\.(ya?ml|json)$/.test(path) ? [{ path, content: readFileSync(join(base, path)) }] : [];
    });
}
