import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import { Discovery } from '../src/kube/discovery.ts';
import { Watch } from '../src/kube/watch.ts';
import { fakeApi, json, mockClock, silence } from './fake-api.ts';

const TIMEOUT = 60_000;
const object = (name: string, resourceVersion: string) => ({ metadata: { namespace: 'a', name, resourceVersion } });

const shown = ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`;

async function start(t: TestContext) {
  const pass = mockClock(t);
  const server = { status: 200, lists: 0, version: '5', items: [object('one', '1'), object('two', '2')] };
  const { api, watches } = fakeApi(({ path }) => {
    if (path === '/api/v1') return json(200, { resources: [{ name: 'things', kind: 'Thing', namespaced: true }] });
    server.lists++;
    return json(server.status, { metadata: { resourceVersion: server.version }, items: server.items });
  });
  const reports: string[] = [];
  const pages = [];
  const watch = new Watch(
    { name: 'things', group: '', version: 'v1', kind: 'Thing', metadataOnly: true },
    {
      listed(page, first, last) {
        const { items } = JSON.parse(page);
        reports.push(`list ${items.map(shown).join(' ')}`);
        pages.push([items.length, first, last]);
      },
      watched: (text) => reports.push(shown(JSON.parse(text).object)),
      stateChanged: (state) => reports.push(state),
    },
    { api, discovery: new Discovery(api), log: silence, timeout: TIMEOUT },
  );
  t.after(() => watch.stop());
  await pass(100);
  assert.deepEqual(reports.splice(0), ['list one@1 two@2', 'live']);
  const line = (type: string, content: unknown) => `${JSON.stringify({ type, object: content })}\n`;
  const stream = () => watches.at(-1)?.stream;
  return { pass, server, watches, reports, pages, watch, line, stream };
}

test('a watch that ends is resumed from the last version that it heard of, with no new list', async (t) => {
  const { pass, server, watches, reports, line, stream } = await start(t);
  const text = line('MODIFIED', object('one', '6')) + line('BOOKMARK', object('', '9'));
  stream()?.write(text.slice(0, 20));
  await pass(100);
  stream()?.end(text.slice(20));
  await pass(1000);
  assert.deepEqual(reports, ['one@6']);
  assert.deepEqual([server.lists, ...watches.map(({ call }) => call.query?.resourceVersion)], [1, '5', '9']);
});

test('when its history is gone it lists again', async (t) => {
  const { pass, server, reports, line, stream } = await start(t);
  server.items = [object('one', '1'), object('three', '8')];
  stream()?.end(line('ERROR', { code: 410, message: 'too old' }));
  await pass(1000);
  assert.deepEqual(reports, ['list one@1 three@8']);
});

test('a long list without pages reaches the core in parts, and an empty one reaches it too', async (t) => {
  const { pass, server, pages, line, stream } = await start(t);
  for (const length of [250, 0]) {
    server.items = Array.from({ length }, (_, index) => object(`n${index}`, '7'));
    stream()?.end(line('ERROR', { code: 410, message: 'too old' }));
    await pass(1000);
  }
  assert.deepEqual(pages.slice(1), [
    [100, true, false],
    [100, false, false],
    [50, false, true],
    [0, true, true],
  ]);
});

test('losing access is not taken for deletion, and access is asked for again', async (t) => {
  const { pass, server, reports, line, stream } = await start(t);
  server.status = 403;
  stream()?.end(line('ERROR', { code: 403, message: 'forbidden' }));
  await pass(TIMEOUT);
  assert.ok(server.lists < 12, `${server.lists} lists`);
  server.status = 200;
  await pass(TIMEOUT / 2);
  assert.deepEqual(reports, ['forbidden', 'list one@1 two@2', 'live']);
});

test('it counts as dead only after two renewals without contact', async (t) => {
  const { pass, server, watch, line, stream } = await start(t);
  server.status = 500;
  stream()?.end(line('ERROR', { code: 410, message: 'too old' }));
  await pass(2 * TIMEOUT);
  assert.equal(watch.dead, false);
  await pass(TIMEOUT / 2);
  assert.equal(watch.dead, true);
  server.status = 200;
  await pass(5000);
  assert.equal(watch.dead, false);
});
