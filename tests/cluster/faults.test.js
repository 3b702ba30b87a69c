// The controller converges, with nothing lost or orphaned, whatever happens to it or to its connections.
import assert from 'node:assert/strict';
import { after, before, beforeEach, describe, test } from 'node:test';
import { node } from '../../scripts/lib/tools.js';
import { LEASES, startController, SYSTEM } from './harness/fitout.js';
import { blueprint, configMap, operand, STARTER } from './harness/objects.js';
import { end, eventually } from './harness/processes.js';
import { FaultyProxy } from './harness/proxy.js';
import { World } from './harness/world.js';

const world = World.shared({ hasOwnPlane: true });
const KEY = 'app-a/one';
const isWatch = ({ url }) => url.includes('watch=true');
const isLease = ({ url }) => url.includes('/leases');
let edits = 0;

/** Overrides the image, and gives a function that waits for it to run. */
async function edit() {
  const image = `${STARTER}-${++edits}`;
  await world.configure('app', { 'image-overrides': `starter: ${image}` });
  return () => world.runs(KEY, image);
}

async function editAndConverge() {
  const converges = await edit();
  await converges();
}

before(async () => {
  await world.started;
  await world.install('app', { [KEY]: {} });
});

describe('through a faulty connection', () => {
  let proxy;
  const start = (...args) => world.start({ server: proxy.url, args });
  const watchCount = async () =>
    JSON.parse((await world.controller.probe('/healthz')).text).watches.filter(({ state }) => state === 'live').length;

  before(async () => {
    await world.started;
    proxy = await FaultyProxy.start(world.plane);
  });
  beforeEach(() => (proxy.intercept = () => false));
  after(async () => {
    await world.controller.stop();
    proxy.stop();
  });

  test('after an API server restart and a 410, it lists again and notices the deletion that it missed', async () => {
    await start('--lease-duration=10m');
    await editAndConverge();
    const since = world.controller.logs.length;
    proxy.intercept = (request, response) => isWatch(request) && Boolean(response.destroy());
    proxy.cutWatches();
    await world.delete('ConfigMap', `${SYSTEM}/app-config`);
    // A new server's history begins where it starts.
    await world.plane.stopApiServer();
    await world.plane.startApiServer();
    proxy.intercept = () => false;
    await world.runs(KEY, STARTER);
    await eventually(() =>
      world.controller.logs
        .slice(since)
        .some(({ watch, error }) => watch?.includes('app-config') && error?.includes('410')),
    );
    await editAndConverge();
  });

  test('watches that fall silent are replaced, and health fails while they stay so', async () => {
    await start('--watch-timeout=3s');
    proxy.stallWatches();
    await editAndConverge();

    proxy.intercept = (request) => isWatch(request);
    proxy.stallWatches();
    const converges = await edit();
    await eventually(async () => (await world.controller.probe('/healthz')).status === 503);
    const dead = JSON.parse((await world.controller.probe('/healthz')).text).watches.find(
      ({ state }) => state === 'dead',
    );
    assert.ok(dead.secondsSinceContact >= 12);
    assert.ok((await world.controller.metrics())[`fitout_watch_age_seconds{watch="${dead.name}"}`] >= 12);
    assert.equal((await world.controller.probe('/readyz')).status, 503);

    proxy.intercept = () => false;
    await converges();
    await eventually(async () => (await world.controller.probe('/readyz')).status === 200);
  });

  test('watches that end at once, cleanly or in an error, count as dead, and nothing is missed', async () => {
    await start('--watch-timeout=3s');
    const endings = { 'app-config': '', 'platform-ca': '{"type":"ERROR","object":{"code":500,"message":"down"}}\n' };
    proxy.intercept = (request, response) => {
      const name = Object.keys(endings).find((name) => isWatch(request) && request.url.includes(name));
      return name !== undefined && Boolean(response.writeHead(200).end(endings[name]));
    };
    await eventually(async () => {
      const { watches } = JSON.parse((await world.controller.probe('/healthz')).text);
      assert.deepEqual(
        watches.filter(({ state }) => state === 'dead').map(({ name }) => /=(\S+)/.exec(name)?.[1]),
        Object.keys(endings),
      );
    });
    const converges = await edit();
    proxy.intercept = () => false;
    await converges();
    await eventually(async () => (await world.controller.probe('/healthz')).status === 200);
  });

  test('an object that is deleted while a pass is under way is put back', async () => {
    await start();
    await world.controller.idle();
    // The pass has read the Deployment by the time that it writes status.
    const held = new Promise((resolve) => {
      proxy.intercept = (request, response) => {
        if (!request.url.includes('/operands/one/status')) return false;
        proxy.intercept = () => false;
        resolve(() => proxy.forward(request, response));
        return true;
      };
    });
    await world.patch('Operand', KEY, { spec: { platform: 'AWS' } });
    const release = await held;
    const deleted = proxy.passed(/"type":"DELETED"/);
    const image = await world.image(KEY);
    await world.delete('Deployment', KEY);
    await deleted;
    release();
    await world.runs(KEY, image);
  });

  test('after ten failures in a row there is one watch for each name, and the pauses have grown', async () => {
    await start('--watch-timeout=10m');
    const attempts = [];
    proxy.intercept = (request, response) => {
      if (!isWatch(request) || !request.url.includes('app-config') || attempts.length === 10) return false;
      attempts.push(performance.now());
      // Both an error and a close.
      response
        .writeHead(200)
        .write('{"type":"ERROR","object":{"code":500,"message":"down"}}\n', () => response.destroy());
      return true;
    };
    proxy.cutWatches();
    const converges = await edit();
    await eventually(() => attempts.length === 10);
    await converges();
    assert.ok(attempts[9] - attempts[8] >= 3900);
    await eventually(async () => assert.equal(proxy.watches.length, await watchCount()));
    assert.equal(proxy.watches.filter(({ url }) => url.includes('app-config')).length, 1);
  });

  test('a 429 or a 503 is waited out, for as long as the server asks', async () => {
    await start();
    await world.controller.idle();
    const [refusedAt, waits] = [new Map(), []];
    proxy.intercept = ({ method, url }, response) => {
      const call = `${method} ${url.replace(/timeoutSeconds=\d+/, '')}`;
      if (isLease({ url }) || (method === 'GET' && !isWatch({ url }))) return false;
      if (refusedAt.has(call)) {
        waits.push(performance.now() - refusedAt.get(call));
        return false;
      }
      refusedAt.set(call, performance.now());
      return Boolean(response.writeHead(refusedAt.size % 2 ? 429 : 503, { 'retry-after': '2' }).end('{}'));
    };
    proxy.cutWatches();
    await editAndConverge();
    assert.ok(waits.length > 3 && Math.min(...waits) >= 1900, String(waits));
  });

  for (const status of [503, 404]) {
    test(`a proxy's ${status} is not taken for an absent configuration`, async () => {
      await start();
      await editAndConverge();
      const image = await world.image(KEY);
      assert.notEqual(image, STARTER);
      let refusals = 0;
      proxy.intercept = ({ url }, response) =>
        url.includes('app-config') && Boolean(++refusals && response.writeHead(status).end('no backend'));
      // An edit has the controller ask for the configuration, and a restart has it list that.
      await world.patch('Operand', KEY, { spec: { platform: status === 503 ? 'GCP' : 'Azure' } });
      await world.condition(KEY, 'Reconciling', 'Retrying');
      await world.start({ server: proxy.url, leads: false });
      refusals = 0;
      await eventually(() => refusals >= 4);
      assert.deepEqual([await world.image(KEY), (await world.controller.probe('/readyz')).status], [image, 503]);
      proxy.intercept = () => false;
      await editAndConverge();
    });
  }

  test("a proxy's 404 is not taken for an absent object or kind, so nothing is orphaned", async () => {
    const flag = (enabled) => world.configure('app', { featureFlags: `enableNetworkPolicy: {enabled: ${enabled}}` });
    await start();
    for (const hidden of [/\/networkpolicies\//, /^\/apis\/networking/]) {
      await flag(true);
      await eventually(async () => (await world.ready(KEY)).inventory.length === 3);
      await world.controller.stop();
      await flag(false);
      proxy.intercept = ({ url }, response) => hidden.test(url) && Boolean(response.writeHead(404).end('no backend'));
      await start();
      assert.equal((await world.condition(KEY, 'Reconciling', 'Retrying')).inventory.length, 3);
      proxy.intercept = () => false;
      await world.gone('NetworkPolicy', KEY);
    }
  });

  test("a proxy's 404 on a watch is not taken for the end of its objects", async () => {
    await start();
    await world.controller.idle();
    const [before, refused] = [await watchCount(), new Set()];
    proxy.intercept = (request, response) => {
      if (!isWatch(request)) return false;
      refused.add(request);
      response.writeHead(404).end('no backend');
      return true;
    };
    proxy.cutWatches();
    await eventually(() => refused.size > 2 * before);
    assert.equal(await watchCount(), before);
    proxy.intercept = () => false;
    await editAndConverge();
  });

  test('a token that is rotated on disk is read again', async () => {
    const token = () => world.plane.tokenFor(SYSTEM, 'fitout-controller');
    const old = await token();
    const tokenFile = world.plane.file('token', `${old}\n`);
    await world.start({ kubeconfig: world.plane.writeKubeconfig('rotating', { tokenFile }, proxy.url) });
    world.plane.file('token', await token());
    proxy.intercept = ({ headers }, response) =>
      headers.authorization.includes(old) && Boolean(response.writeHead(401).end('{}'));
    proxy.cutWatches();
    await editAndConverge();
  });

  test('a SIGKILL in mid-apply orphans nothing, even if the plan has changed by the next start', async () => {
    await start();
    const parts = Array.from({ length: 40 }, (_, index) => configMap(`part-${index}`, {}));
    const created = async () =>
      (await world.plane.get('/api/v1/namespaces/half-a/configmaps?labelSelector=fitout.dev/managed')).items.length;
    let applies = 0;
    proxy.intercept = ({ method, url }) => method === 'PATCH' && url.includes('/part-') && ++applies > 15;
    await world.namespace('half-a');
    await world.put(blueprint('half', { extra: parts }), operand('half-a/one', 'half'));
    await eventually(async () => (await created()) === 15);
    await world.controller.kill();

    proxy.intercept = () => false;
    await world.put(blueprint('half', { extra: parts.slice(-2) }));
    await start();
    assert.equal((await world.ready('half-a/one')).inventory.length, 4);
    assert.equal(await created(), 2);
  });

  test('a leader that cannot renew its Lease stops working, and leads again when it can', async () => {
    await start('--lease-duration=9s');
    const since = world.controller.logs.length;
    proxy.intercept = isLease;
    await world.controller.logged('is no longer the leader', since);
    await eventually(() => proxy.watches.length === 0);
    assert.equal((await world.controller.metrics()).fitout_leader, 0);
    const converges = await edit();
    proxy.intercept = () => false;
    await converges();
  });
});

test('a standby does nothing until the leader is killed, then carries on, on Node 20 as on 22', async (t) => {
  const args = ['--lease-duration=12s'];
  await world.start({ args, node: node(20) });
  await editAndConverge();
  const standby = await startController(world.plane, { args, node: node(22), leads: false });
  t.after(() => standby.stop());
  await eventually(async () => (await standby.probe('/readyz')).status === 200);
  assert.equal((await standby.metrics()).fitout_leader, 0);

  await end(world.controller.child);
  await editAndConverge();
  const { identity } = await standby.logged('became the leader');
  const holder = async () => (await world.plane.get(`${LEASES}/fitout-controller`)).spec.holderIdentity;
  assert.equal(await holder(), identity);
  assert.deepEqual(await standby.stop(), { code: 0, signal: null });
  assert.equal(await holder(), '');
});
