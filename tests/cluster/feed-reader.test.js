// The example of a server with its database, from its installation to its deletion.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { cli, root } from '../../scripts/lib/tools.js';
import { commandLine } from './harness/command-line.js';
import { crd, imageOf } from './harness/objects.js';
import { eventually, run } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const { result } = commandLine(world);
const EXAMPLE = join(root, 'examples/feed-reader');
const READERS = '/apis/feeds.example.com/v1/namespaces/news/feedreaders';
const OLD = 'docker.io/miniflux/miniflux:2.2.10';

function create(name, spec) {
  const resource = load(readFileSync(join(EXAMPLE, 'resource.yaml'), 'utf8'));
  return world.plane.call('POST', READERS, { ...resource, metadata: { name }, spec: spec ?? resource.spec });
}

const shows = (name, reason) =>
  eventually(async () => {
    const { status } = await world.plane.get(`${READERS}/${name}`);
    assert.equal(status?.conditions?.[0].reason, reason, JSON.stringify(status));
    return { ...status, message: status.conditions[0].message };
  });

const passwords = async () => (await world.get('Secret', 'news/daily-passwords')).data;
const migrations = () =>
  world.requests().filter(({ verb, objectRef }) => verb === 'create' && objectRef?.resource === 'jobs').length;
const hotFix = (image) =>
  world.configure('feed-reader', { 'image-overrides': `miniflux: ${image}`, policy: 'rollout: {soak: 0s}' });

test('a server with its database, behind a resource of its own', async (t) => {
  let generated;

  await t.test('the server waits for the database and the migration', async () => {
    await world.plane.kubectl(['apply', '-f', join(EXAMPLE, 'crd.yaml')]);
    await world.plane.established();
    for (const command of ['rbac', 'pack']) {
      const input = await run(cli(), [command, EXAMPLE]);
      await world.plane.kubectl(['apply', '--server-side', '-f', '-'], { input });
    }
    await world.namespace('news');
    world.slowNamespaces.add('news');
    await create('daily');
    await eventually(async () => /`server` waits for `database`/.test((await shows('daily', 'RollingOut')).message));
    assert.deepEqual([await world.get('Deployment', 'news/daily'), migrations()], [undefined, 0]);
    world.slowNamespaces.clear();
    assert.equal((await shows('daily', 'RolledOut')).url, 'http://daily.news.svc');
    assert.equal(migrations(), 1);
  });

  await t.test('the passwords are generated once, and are shown nowhere', async () => {
    generated = await passwords();
    const texts = Object.values(generated).map((value) => Buffer.from(value, 'base64').toString());
    assert.deepEqual(Object.keys(generated), ['admin', 'database']);
    assert.equal(new Set(texts).size, 2);
    for (const text of texts) assert.match(text, /^[A-Za-z0-9]{32}$/);
    const kinds = 'operands,feedreaders,blueprints,inventories,events,controllerrevisions,pods,configmaps';
    const seen =
      (await world.plane.kubectl(['get', kinds, '-A', '-o', 'json'])) + JSON.stringify(world.controller.logs);
    for (const value of [...texts, ...Object.values(generated)]) assert.ok(!seen.includes(value));

    const writes = await world.watchWrites();
    await world.start();
    await world.controller.idle();
    assert.deepEqual([writes(), await passwords()], [[], generated]);
    assert.equal((await shows('daily', 'RolledOut')).url, 'http://daily.news.svc');
  });

  await t.test('a migration that fails stops the upgrade, and one that succeeds comes before it', async () => {
    await hotFix('registry.example/miniflux:broken');
    const pod = await eventually(async () => {
      const { items } = await world.plane.get('/api/v1/namespaces/news/pods?labelSelector=job-name=daily-migration');
      return items.find((it) => imageOf(it).endsWith('broken')) ?? false;
    });
    const status = { phase: 'Failed' };
    await world.plane.call('PATCH', `/api/v1/namespaces/news/pods/${pod.metadata.name}/status`, { status });
    assert.match(
      (await shows('daily', 'HookFailed')).message,
      /^the pre-upgrade hook Job news\/daily-migration has failed/,
    );
    await world.start();
    await world.controller.idle();
    assert.deepEqual([await world.image('news/daily'), migrations()], [OLD, 2]);
    await eventually(async () => (await world.get('Blueprint', 'feed-reader')).status.rollout.state === 'Stopped');

    await hotFix('registry.example/miniflux:fixed');
    await world.runs('news/daily', 'registry.example/miniflux:fixed');
    assert.deepEqual([migrations(), await world.rollouts('news/daily'), await passwords()], [3, 2, generated]);
  });

  await t.test('the Route appears when its CRD does', async () => {
    const facts = async () => (await result(['explain', '-n', 'news'])).operands[0].cluster;
    const fact = (value) => [{ name: 'route.openshift.io/v1/Route', value, source: 'the cluster' }];
    assert.deepEqual(await facts(), fact('not served'));
    await world.plane.apply(crd('route.openshift.io', 'Route'));
    const path = '/apis/route.openshift.io/v1/namespaces/news/routes/daily';
    const route = await eventually(async () => (await world.plane.get(path)) ?? false);
    assert.equal(route.spec.host, 'news.apps.example.com');
    await eventually(async () => (await shows('daily', 'RolledOut')).url === 'https://news.apps.example.com');
    assert.deepEqual(await facts(), fact('served'));
  });

  await t.test('a bad resource has the cause in its own status', async () => {
    await create('small', { host: 'small.example.com', storage: '10Mi' });
    await create('nameless', {});
    const { message } = await shows('small', 'ValidationFailed');
    assert.equal(message, 'the database needs at least 1Gi of storage, not 10Mi');
    assert.match(
      (await shows('nameless', 'ParameterMissing')).message,
      /`host` is required.*`spec.host` in the FeedReader/,
    );
    assert.equal(await world.get('Secret', 'news/small-passwords'), undefined);
  });

  await t.test('the passwords outlive the resource, and the next of its name has them', async () => {
    await world.plane.call('DELETE', `${READERS}/daily`);
    for (const kind of ['Deployment', 'Operand']) await world.gone(kind, 'news/daily');
    await world.gone('Job', 'news/daily-migration');
    assert.deepEqual(await passwords(), generated);
    await create('daily');
    await shows('daily', 'RolledOut');
    assert.deepEqual(await passwords(), generated);
  });
});
