// Operands that wait for a Job or for a window, and the revisions that they stay on meanwhile.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { collectionOf, cronJob, imageOf, object, operand, REMOTE, STARTER, workload } from './harness/objects.js';
import { BROKEN, closedWindow, FIXED, openWindow, paced, stays, stopsAt } from './harness/pacing.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared({
  prepare(plane) {
    plane.controllers.push('cronjob');
    return installFitout(plane);
  },
});
const has = (image) => async (key) => (await world.image(key)) === image;
const schedules = (image) => async (key) =>
  imageOf((await world.get('CronJob', key)).spec.jobTemplate.spec.template) === image;

/** The part of a Blueprint's spec that installs just these objects. */
function installs(...objects) {
  const files = { 'app.yaml': objects.map((made) => JSON.stringify(made)).join('\n---\n') };
  return { components: [{ name: 'app', manifests: ['app.yaml'] }], files };
}

/** Waits until the Operand is not ready because it waits, with a message that matches each pattern. */
function waitsFor(key, ...patterns) {
  return eventually(async () => {
    const { conditions } = (await world.get('Operand', key)).status;
    const { status, reason, message } = conditions.find(({ type }) => type === 'Ready');
    assert.deepEqual([status, reason], ['False', 'Waiting'], `${key} is ${reason}: ${message}`);
    for (const pattern of patterns) assert.match(message, pattern);
  });
}

/** Scales the Operand, and gives the image that its Deployment has once that is applied. */
async function scale(key, name) {
  await world.put(operand(key, name, { parameters: { replicas: 2 } }));
  await eventually(async () => (await world.get('Deployment', key)).spec.replicas === 2);
  return world.image(key);
}

test("a CronJob's image waits at the limit until a Job has succeeded with it", async () => {
  // Neither a Deployment that keeps its image nor a Job from before the change proves anything.
  const server = workload('Deployment', 'server', { containers: [{ name: 'server', image: REMOTE }] });
  const keys = await world.fleet('nightly', 4, installs(cronJob('one'), server));
  for (const key of keys) await world.succeeded((await world.runJob(key)).job);
  await world.configure('nightly', paced(BROKEN, { maxConcurrent: 2 }));
  const canaries = await stopsAt(2, keys, schedules(BROKEN));
  for (const key of keys) if (!canaries.includes(key)) await waitsFor(key, /Job/, /waitForPods/);
  await world.runJob(canaries[0]);
  assert.deepEqual(await stopsAt(2, keys, schedules(BROKEN)), canaries);

  await world.configure('nightly', paced(FIXED, { maxConcurrent: 2 }));
  assert.deepEqual(await stopsAt(2, keys, schedules(FIXED)), canaries);
  await world.runJob(canaries[1]);
  await stopsAt(keys.length, keys, schedules(FIXED), 0);
  for (const key of keys) await world.ready(key);
});

test('`waitForPods: false` lets a change go on that no pod has run', async () => {
  const keys = await world.fleet('monthly', 3, installs(cronJob('one')));
  await world.configure('monthly', paced(FIXED));
  await stopsAt(1, keys, schedules(FIXED));
  await world.configure('monthly', paced(FIXED, { waitForPods: false }));
  await stopsAt(keys.length, keys, schedules(FIXED), 0);
  for (const key of keys) await world.ready(key);
});

test('a shared change starts only in a window, and an own edit at any time', async () => {
  const keys = await world.fleet('window', 2);
  await world.configure('window', paced(FIXED, { windows: [closedWindow()] }));
  for (const key of keys) await waitsFor(key, /window/);
  assert.equal(await scale(keys[0], 'window'), STARTER);
  await stays(async () => {
    for (const key of keys) assert.equal(await world.image(key), STARTER);
  });
  await waitsFor(keys[0], /window/);

  await world.configure('window', paced(FIXED, { windows: [closedWindow(), openWindow()] }));
  for (const key of keys) await world.runs(key, FIXED);
});

const urlWith = (password) => `http://shop:${password}@proxy.example:3128`;
const list = async (kind) => (await world.plane.get(collectionOf(kind))).items;

/** Each gives the configuration a proxy with this address. */
const PROXIES = {
  inline: (url, settings) => world.configure('inline', { ...settings, proxy: `httpsProxy: ${url}` }),
  async secret(url, settings) {
    // The image goes first, or the new address alone would be a good change.
    await world.configure('secret', { ...settings, proxy: 'secret: login' });
    await world.put(object('Secret', `${SYSTEM}/login`, { data: { httpsProxy: btoa(url) } }));
  },
};

/** The ControllerRevisions and Secrets of the system namespace, but for the administrator's own. */
async function stored() {
  const names = [];
  for (const kind of ['ControllerRevision', 'Secret']) {
    const own = (await list(kind)).filter(({ metadata }) => metadata.namespace === SYSTEM && metadata.name !== 'login');
    names.push(...own.map(({ metadata }) => `${kind} ${metadata.name}`));
  }
  return names;
}

function usesProxy(key, url) {
  return eventually(async () => {
    const { data = {} } = (await world.get('Secret', `${key}-fitout-proxy`)) ?? {};
    assert.deepEqual(new Set(Object.values(data).map(atob)), new Set([url]));
  });
}

for (const [name, setProxy] of Object.entries(PROXIES)) {
  test(`a revision keeps the password of its ${name} proxy only in a Secret, and goes with the Operands`, async () => {
    await world.controller.idle();
    const before = await stored();
    const added = async () => (await stored()).filter((entry) => !before.includes(entry));
    const passwords = [`${name}-winter`, `${name}-spring`];
    const [oldUrl, newUrl] = passwords.map(urlWith);
    await setProxy(oldUrl, paced());
    const keys = await world.fleet(name, 2);
    await setProxy(newUrl, paced(BROKEN));
    const [canary] = await stopsAt(1, keys, has(BROKEN), 1);
    await usesProxy(canary, newUrl);

    // The old password is then left only in what the controller has stored.
    const waiting = keys.find((key) => key !== canary);
    await world.controller.stop();
    await world.delete('Secret', `${waiting}-fitout-proxy`);
    await world.start();
    assert.equal(await scale(waiting, name), STARTER);
    await usesProxy(waiting, oldUrl);

    assert.match((await added()).join(), /ControllerRevision/);
    for (const kind of ['ControllerRevision', 'ConfigMap', 'Inventory', 'Operand']) {
      const text = JSON.stringify((await list(kind)).filter(({ metadata }) => !metadata.name.endsWith('-config')));
      for (const secret of [...passwords, btoa(oldUrl), btoa(newUrl)])
        assert.ok(!text.includes(secret), `a ${kind} holds ${secret}`);
    }

    for (const key of keys) await world.delete('Operand', key);
    await eventually(async () => assert.deepEqual(await added(), []));
  });
}
