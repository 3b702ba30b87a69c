// A Blueprint in place of an operator, with resources of another kind.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { blueprint, crd, object, operand, withStatus, workload } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();

async function serve(definition) {
  await world.plane.apply(definition);
  await world.plane.established();
}

/** Applies the Blueprint, and the roles that `fitout rbac` prints for it. */
async function offer(name, spec) {
  await world.grantRoles(blueprint(name, spec));
  await world.put(blueprint(name, spec));
}

const events = async (name) =>
  (await world.plane.get(`/api/v1/events?fieldSelector=involvedObject.name=${name}`)).items;

test('a resource gets an Operand, its status and its events, though its CRD comes after the Blueprint', async () => {
  const status = {
    phase: "ready ? 'Ready' : reason",
    'detail.why': 'message',
    pods: 'objects.?Deployment[?name].?spec.?replicas.orValue(0)',
  };
  const accepts = [
    { group: 'example.com', kind: 'App', reconcile: true, fields: { 'parameters.replicas': ['spec.size'] }, status },
  ];
  await offer('app', { accepts });
  await world.namespace('app-a');
  await serve(withStatus(crd('example.com', 'App')));
  const path = '/apis/example.com/v1/namespaces/app-a/apps';
  const edit = (spec) => world.plane.call('PATCH', `${path}/shop`, { spec });
  const shows = (check) => eventually(async () => check((await world.plane.get(`${path}/shop`)).status ?? {}));
  await world.plane.call('POST', path, {
    apiVersion: 'example.com/v1',
    kind: 'App',
    metadata: { name: 'shop' },
    spec: { size: 2 },
  });
  await shows((found) => assert.deepEqual(found, { phase: 'Ready', detail: { why: 'all is rolled out' }, pods: 2 }));

  await world.controller.idle();
  const since = world.requests().length;
  await world.start();
  await world.controller.idle();
  const writes = world
    .requests()
    .slice(since)
    .filter(({ verb, objectRef }) => verb === 'patch' && objectRef.namespace === 'app-a');
  assert.deepEqual(writes, []);

  await edit({ size: 'many', colour: 'red' });
  await shows(({ detail }) =>
    assert.match(detail.why, /^the parameter `replicas` must be a whole number.*\(help: change the value/),
  );
  await eventually(async () => {
    const reasons = (await events('shop')).filter((it) => it.involvedObject.kind === 'App').map(({ reason }) => reason);
    for (const reason of ['Applied', 'FieldUnread', 'ParameterInvalid'])
      assert.ok(reasons.includes(reason), `${reason} in ${reasons}`);
  });
  await edit({ size: 1 });
  await shows(({ phase, pods }) => assert.deepEqual([phase, pods], ['Ready', 1]));

  await world.put(blueprint('app'));
  await eventually(async () => !(await world.controller.probe('/healthz')).text.includes('App of'));
  await world.delete('Blueprint', 'app');
  await world.condition('app-a/shop', 'Stalled', 'BlueprintMissing');
  await world.controller.idle();
  assert.ok(await world.get('Deployment', 'app-a/shop'));

  await world.put(blueprint('app', { accepts }));
  await edit({ size: 3 });
  await shows(({ pods }) => pods === 3);
  await world.plane.call('DELETE', `${path}/shop`);
  for (const kind of ['Operand', 'Deployment']) await world.gone(kind, 'app-a/shop');
});

test("a cluster-scoped resource installs where the mapping says, and never takes someone else's Operand", async () => {
  await serve(withStatus(crd('example.com', 'Site', 'Cluster')));
  await world.namespace('site-home');
  const accepted = { group: 'example.com', kind: 'Site', reconcile: true };
  await offer('site', { accepts: [accepted] });
  await world.put(operand('site-home/taken', 'site'));
  const path = '/apis/example.com/v1/sites';
  for (const name of ['main', 'taken'])
    await world.plane.call('POST', path, { apiVersion: 'example.com/v1', kind: 'Site', metadata: { name } });
  const says = (name, pattern) =>
    eventually(async () =>
      assert.match((await world.plane.get(`${path}/${name}`)).status?.conditions[0].message ?? '', pattern),
    );
  await says('main', /does not say where it installs \(help: .*`namespace`/);
  await world.put(blueprint('site', { accepts: [{ ...accepted, namespace: 'site-home' }] }));
  await says('main', /all is rolled out/);
  await says('taken', /Operand site-home\/taken exists, and was not made for this Site/);
  await world.plane.call('DELETE', `${path}/taken`);
  await world.controller.idle();
  await world.ready('site-home/taken');
});

test("an owner reference that an Operand's author writes adopts nothing", async () => {
  await world.namespace('forged-a');
  await world.put(object('ConfigMap', 'forged-a/one'));
  const { uid } = (await world.get('ConfigMap', 'forged-a/one')).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'one', uid, controller: true }];
  const [theirs, ours] = [workload('Deployment', 'forged-a/one'), operand('forged-a/one', 'forged')];
  for (const { metadata } of [theirs, ours]) metadata.ownerReferences = ownerReferences;
  await world.put(blueprint('forged'), theirs, ours);
  await world.condition('forged-a/one', 'Stalled', 'ObjectForeign');

  // Nor does one that names a reconciled kind, with the UID of the object's real owner. Its kind is not served, or the
  // garbage collector would remove the Operand.
  await world.put(blueprint('forged', { accepts: [{ group: 'forged.example', kind: 'Forgery', reconcile: true }] }));
  const forged = [{ ...ownerReferences[0], apiVersion: 'forged.example/v1', kind: 'Forgery' }];
  await world.patch('Operand', 'forged-a/one', {
    metadata: { ownerReferences: forged },
    spec: { parameters: { replicas: 2 } },
  });
  await world.condition('forged-a/one', 'Stalled', 'ObjectForeign');
});

test('a changed mapping is paced, although it edits every Operand', async () => {
  await serve(withStatus(crd('example.com', 'Shop')));
  const accepts = (fields) => [{ group: 'example.com', kind: 'Shop', reconcile: true, fields }];
  await offer('shop', { accepts: accepts({}) });
  await world.configure('shop', {
    policy: 'rollout: {maxConcurrent: 1}',
    'image-overrides': 'remote: registry.example/broken:1',
  });
  const keys = ['shop-a/one', 'shop-b/one', 'shop-c/one'];
  for (const namespace of keys.map((key) => key.split('/')[0])) {
    await world.namespace(namespace);
    await world.plane.apply({
      apiVersion: 'example.com/v1',
      kind: 'Shop',
      metadata: { namespace, name: 'one' },
      spec: { flavour: 'remote' },
    });
  }
  for (const key of keys)
    await eventually(async () => Boolean((await world.get('Operand', key))?.status?.rollout?.complete));
  await world.put(blueprint('shop', { accepts: accepts({ 'containers.app.name': ['spec.flavour'] }) }));
  await eventually(async () => {
    const operands = await Promise.all(keys.map((key) => world.get('Operand', key)));
    assert.deepEqual(operands.map(({ status }) => status.conditions[0].reason).sort(), [
      'RollingOut',
      'Waiting',
      'Waiting',
    ]);
  });
});
