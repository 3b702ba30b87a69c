// Every way in which an Operand's objects can go, short of an uninstall, with the controller running and stopped.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { installFitout } from './harness/fitout.js';
import { collectionOf } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { StatefulApp } from './harness/stateful.js';
import { World } from './harness/world.js';

const kubectl = (...args) => world.plane.kubectl(args);
const remove = (cascade) => (app) => kubectl('delete', ...app.handle, `--cascade=${cascade}`);
const ALL_BUT_DATA = ['server', 'optional'];

/** `goes` names the app's lists of objects that are deleted. The others stay. */
const WAYS = {
  'it is deleted in the background': { act: remove('background'), goes: ALL_BUT_DATA },
  'it is deleted in the foreground': { act: remove('foreground'), goes: ALL_BUT_DATA },
  'it is deleted and orphans its objects': { act: remove('orphan'), goes: [] },
  'its component is switched off': {
    act: (app) => kubectl('patch', ...app.handle, '--type=merge', '-p', '{"spec":{"parameters":{"storage":false}}}'),
    goes: ['optional'],
  },
  'its objects leave the Blueprint': {
    act: (app) => world.put(app.blueprint({ hasStorage: false })),
    goes: ['optional'],
  },
  'its Blueprint is deleted': { act: (app) => world.delete('Blueprint', app.name), goes: [] },
  'its Blueprint is deleted, and then it is': {
    act: (app) => world.delete('Blueprint', app.name).then(() => remove('background')(app)),
    goes: ALL_BUT_DATA,
  },
  'its own CRD is deleted': {
    act: (app) => kubectl('delete', 'crd', app.definition.metadata.name),
    goes: ALL_BUT_DATA,
    onlyResources: true,
  },
  // Kubernetes empties the namespace, so only the volume is left to keep.
  'its namespace is deleted': {
    act: (app) => world.delete('Namespace', app.namespace),
    goes: ALL_BUT_DATA,
    data: ([kind]) => kind === 'PersistentVolume',
  },
};

const world = World.shared({
  async prepare(plane) {
    await plane.apply(cases.filter(({ app }) => app.viaResource).map(({ app }) => app.definition));
    await installFitout(plane);
  },
});

const cases = [];
for (const [way, { onlyResources, data = () => true, ...rest }] of Object.entries(WAYS)) {
  for (const viaResource of onlyResources ? [true] : [false, true]) {
    for (const isUp of [true, false]) {
      const app = new StatefulApp(world, `way${cases.length}`, viaResource);
      const title = `${viaResource ? 'a resource' : 'an Operand'}: ${way}, with the controller ${isUp ? 'up' : 'down'}`;
      const stays = ALL_BUT_DATA.filter((list) => !rest.goes.includes(list)).flatMap((list) => app[list]);
      cases.push({ ...rest, title, app, isUp, stays: [...stays, ...app.data.filter(data)] });
    }
  }
}

let lastActAt;
before(async () => {
  await world.started;
  for (const { app } of cases) await app.install();
  const act = (isUp) => Promise.all(cases.filter((one) => one.isUp === isUp).map((one) => one.act(one.app)));
  await act(true);
  await world.controller.kill();
  await act(false);
  await world.start();
  await world.controller.idle();
  lastActAt = performance.now();
});

for (const { title, app, goes, stays } of cases) {
  test(title, async () => {
    for (const [kind, key] of goes.flatMap((list) => app[list])) await world.gone(kind, key);
    await app.assertIntact(stays);
  });
}

test('a resource that is created again adopts the Operand that its predecessor orphaned', async () => {
  const { app } = cases.find(({ title }) => title.startsWith('a resource: it is deleted and orphans'));
  const store = { apiVersion: `${app.name}.example/v1`, kind: 'Store', metadata: { name: 'db' }, spec: {} };
  const path = `/apis/${store.apiVersion}/namespaces/${app.namespace}/stores`;
  const { uid } = (await world.plane.call('POST', path, store)).metadata;
  await eventually(async () => (await world.get('Operand', app.key)).metadata.ownerReferences?.[0].uid === uid);
  await eventually(async () => (await world.plane.get(`${path}/db`)).status?.conditions[0].status === 'True');
});

test('a minute later the data is there, as is all that an event calls kept, and no record is left over', async () => {
  await sleep(Math.max(0, lastActAt + 60_000 - performance.now()));
  for (const { app, stays } of cases) await app.assertIntact(stays);

  const { items: events } = await world.plane.get('/api/v1/events?fieldSelector=reason=Kept');
  const kept = events.flatMap(({ message }) => [
    ...message.matchAll(/\b(Persistent\w+|Secret|ConfigMap|ServiceAccount) (way[\w/-]+)/g),
  ]);
  assert.ok(kept.length > 50, `only ${kept.length} are called kept`);
  for (const [, kind, key] of kept) assert.ok(await world.get(kind, key), `${kind} ${key} was called kept`);

  const uids = async (kind, uidOf) => (await world.plane.get(collectionOf(kind))).items.map(uidOf).sort();
  const operands = await uids('Operand', ({ metadata }) => metadata.uid);
  assert.deepEqual(await uids('Inventory', ({ metadata }) => metadata.name), operands);
  const owners = await uids('ControllerRevision', ({ metadata }) =>
    metadata.labels['fitout.dev/revisions'] ? 'revision' : metadata.ownerReferences?.[0].uid,
  );
  assert.deepEqual(
    owners.filter((owner) => owner !== 'revision'),
    operands,
  );
});
