import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { run } from '../../scripts/lib/run.js';
import { root } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';
import { HOSTS } from './hosts.js';

const WASM = join(root, 'pkg/wasm/fitout_bg.wasm');
const request = { files: [{ path: 'a.yaml', content: 'apiVersion: v1\nkind: Service\nmetadata: {name: a}\n' }] };

describe('loading in Node', () => {
  /** The Wasm loads once in a process, so each case gets its own. */
  function afterRunning(statements) {
    const program = `
      import assert from 'node:assert/strict';
      import { readFileSync } from 'node:fs';
      import { init, render } from 'fitout';
      ${statements};
      console.log((await render(${JSON.stringify(request)})).yaml)`;
    return run(process.execPath, ['--input-type=module', '--eval', program], { stdio: 'pipe' });
  }

  const path = JSON.stringify(WASM);
  for (const [source, expression] of Object.entries({
    'a path': path,
    'a file URL': `new URL('${pathToFileURL(WASM)}')`,
    "the package's subpath": `import.meta.resolve('fitout/fitout.wasm')`,
    bytes: `readFileSync(${path})`,
    'a compiled module': `new WebAssembly.Module(readFileSync(${path}))`,
  })) {
    test(`init takes ${source}`, () => {
      assert.match(afterRunning(`await init({ wasm: ${expression} })`), /kind: Service/);
    });
  }

  test('a failed load names its cause, and the next call tries again', () => {
    const failures = `
      await assert.rejects(init({ wasm: 'absent.wasm' }), /cannot load .*absent.wasm/);
      await assert.rejects(init({ wasm: new Uint8Array(8) }), /cannot load .*magic word/)`;
    assert.match(afterRunning(failures), /kind: Service/);
  });
});

describe('loading in Chromium', () => {
  let host;
  before(async () => (host = await HOSTS.Chromium()));
  after(() => host?.close());

  test('a failed download is tried again, and calls made together share one', async () => {
    let downloads = 0;
    await host.page.route('**/*.wasm', (route) =>
      ++downloads === 1 ? route.fulfill({ status: 503 }) : route.continue(),
    );
    await assert.rejects(host.call('render', request), /cannot load/);
    const answers = await Promise.all([host.call('render', request), host.call('plan', request)]);
    assert.deepEqual([answers.map(({ ok }) => ok), downloads], [[true, true], 2]);
  });

  test('the public roots are downloaded once, when a bundle first needs them', async () => {
    let downloads = 0;
    host.page.on('request', (it) => (downloads += Number(it.url().includes('public-roots'))));
    const caBundle = { path: 'ca.pem', content: makeAuthority('Corp').certificate };
    const rootsOf = async (privateOnly) => {
      const { operands } = await host.call('plan', { ...request, options: { caBundle, privateOnly } });
      return [operands[0].bundle.addedRoots > 100, downloads];
    };
    assert.deepEqual(
      [await rootsOf(true), await rootsOf(false), await rootsOf(false)],
      [
        [false, 0],
        [true, 1],
        [true, 1],
      ],
    );
  });
});
