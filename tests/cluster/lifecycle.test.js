// Drift, awkward objects, pacing and deletion.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { SYSTEM } from './harness/fitout.js';
import {
  account,
  blueprint,
  claim,
  configMap,
  crd,
  object,
  operand,
  pathOf,
  REMOTE,
  STARTER,
} from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
before(async () => {
  await world.started;
  await world.put(...account('installer', 'cluster-admin'));
});

const remote = { containers: { app: { name: 'remote' } } };
const codes = (status) => (status.diagnostics ?? []).map(({ code }) => code);

test('an edited or deleted workload is put back at once, but `replicas` stays with whoever set it', async () => {
  const key = 'drift-a/one';
  await world.install('drift', { [key]: {} });
  await world.plane.kubectl(['-n', 'drift-a', 'set', 'image', 'deployment/one', 'app=registry.example/other:1']);
  await world.runs(key, STARTER);
  await world.delete('Deployment', key);
  await world.runs(key, STARTER);

  await world.plane.kubectl(['-n', 'drift-a', 'scale', 'deployment/one', '--replicas=3']);
  await world.put(operand(key, 'drift', { ...remote, parameters: { replicas: 2 } }));
  assert.ok(codes(await world.runs(key, REMOTE)).includes('replicas-left-alone'));
  assert.equal((await world.get('Deployment', key)).spec.replicas, 3);
});

test('a change to an immutable field is reported, and nothing else of that change is applied', async () => {
  const frozen = (value) => [
    object('ConfigMap', 'frozen', { immutable: true, data: { value } }),
    configMap('loose', { value }),
  ];
  await world.install('stuck', { 'stuck-a/one': {} }, { extra: frozen('old') });
  await world.put(blueprint('stuck', { extra: frozen('new') }));
  const { message } = await world.condition('stuck-a/one', 'Stalled', 'FieldImmutable');
  assert.match(message, /^cannot apply ConfigMap stuck-a\/frozen: .*immutable/);
  assert.equal((await world.get('ConfigMap', 'stuck-a/loose')).data.value, 'old');

  await world.delete('ConfigMap', 'stuck-a/frozen');
  await world.ready('stuck-a/one');
  assert.equal((await world.get('ConfigMap', 'stuck-a/loose')).data.value, 'new');
});

test('a field that the server does not know, or a kind, stalls and prunes nothing', async () => {
  await world.install('typo', { 'typo-a/one': {} }, { extra: [configMap('old', {})] });
  await world.put(blueprint('typo', { extra: [object('ConfigMap', 'new', { dtaa: {} })] }));
  assert.match((await world.condition('typo-a/one', 'Stalled', 'ApplyRejected')).message, /dtaa/);
  await world.put(
    blueprint('typo', { extra: [{ apiVersion: 'example.org/v1', kind: 'Nothing', metadata: { name: 'n' } }] }),
  );
  await world.condition('typo-a/one', 'Stalled', 'KindNotServed');
  assert.ok(await world.get('ConfigMap', 'typo-a/old'));
});

test('a Job is left as it is, a CronJob is changed, and a paused Deployment is pending', async () => {
  const job = (image) => ({ template: { spec: { restartPolicy: 'Never', containers: [{ name: 'task', image }] } } });
  const extra = (image) => [
    object('Job', 'once', { spec: job(image) }),
    object('CronJob', 'daily', { spec: { schedule: '@daily', jobTemplate: { spec: job(image) } } }),
  ];
  const image = ({ template }) => template.spec.containers[0].image;
  await world.install('jobs', { 'jobs-a/one': {} }, { extra: extra('registry.example/task:1') });
  await world.put(blueprint('jobs', { extra: extra('registry.example/task:2') }));
  await eventually(async () => assert.ok(codes(await world.ready('jobs-a/one')).includes('job-not-updated')));
  assert.equal(image((await world.get('Job', 'jobs-a/once')).spec), 'registry.example/task:1');
  assert.equal(image((await world.get('CronJob', 'jobs-a/daily')).spec.jobTemplate.spec), 'registry.example/task:2');

  await world.patch('Deployment', 'jobs-a/one', { spec: { paused: true } });
  await world.put(operand('jobs-a/one', 'jobs', remote));
  assert.equal(
    (await world.condition('jobs-a/one', 'Reconciling', 'Pending')).message,
    'Deployment jobs-a/one: it is paused',
  );
});

test('a CRD is applied before its objects, big integers stay exact, and deletion spares the CRD', async () => {
  const widget = 'apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nsize: ${fitout.parameters.size}\n';
  const extra = `${widget}---\n${JSON.stringify(crd('example.com', 'Widget'))}`;
  const parameters = { replicas: { default: 1 }, size: { type: 'integer' } };
  await world.put(blueprint('big', { extra, parameters, scope: 'Cluster', serviceAccount: 'installer' }));
  await world.namespace('big-a');
  const text = JSON.stringify(operand('big-a/one', 'big', { parameters: { size: 'BIG' } })).replace(
    '"BIG"',
    '9007199254740993',
  );
  await world.plane.call('POST', '/apis/fitout.dev/v1alpha1/namespaces/big-a/operands', text);
  await world.ready('big-a/one');
  const path = '/apis/example.com/v1/namespaces/big-a/widgets/w';
  assert.match((await world.plane.request('GET', path)).text, /"size":9007199254740993\b/);

  await world.delete('Operand', 'big-a/one');
  await world.event('big-a/one', 'Deleted');
  assert.equal(await world.plane.get(path), undefined);
  assert.ok(await world.get('CustomResourceDefinition', 'widgets.example.com'));
});

test('one change may add a field to a CRD and use it', async () => {
  const spec = (fields) => {
    const definition = crd('example.net', 'Dial');
    const properties = Object.fromEntries(Object.keys(fields).map((field) => [field, { type: 'integer' }]));
    definition.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties };
    const dial = { apiVersion: 'example.net/v1', kind: 'Dial', metadata: { name: 'd' }, ...fields };
    return { extra: [definition, dial], scope: 'Cluster', serviceAccount: 'installer' };
  };
  await world.install('grow', { 'grow-a/one': {} }, spec({ old: 1 }));
  await world.put(blueprint('grow', spec({ old: 1, added: 2 })));
  await eventually(async () => (await world.plane.get('/apis/example.net/v1/namespaces/grow-a/dials/d')).added === 2);
});

test('an object is not pruned when the plan learns that its kind is cluster-scoped', async () => {
  const definition = crd('example.io', 'Lever', 'Cluster');
  definition.metadata.annotations = { 'fitout.dev/owner': 'learn-a/one' };
  await world.put(definition);
  const lever = { apiVersion: 'example.io/v1', kind: 'Lever', metadata: { name: 'l' } };
  const spec = { scope: 'Cluster', serviceAccount: 'installer' };
  const uid = async () => (await world.plane.get('/apis/example.io/v1/levers/l'))?.metadata.uid;
  await world.install('learn', { 'learn-a/one': {} }, { ...spec, extra: [lever] });
  const first = await uid();
  await world.put(blueprint('learn', { ...spec, extra: [lever, definition] }));
  await eventually(async () => (await world.ready('learn-a/one')).inventory.some(({ id }) => id.endsWith('Lever//l')));
  assert.equal(await uid(), first);
});

test('an Operand is followed, and deleted, after its Blueprint stops asking for a kind', async () => {
  const keys = ['olm-a/one', 'olm-a/two'];
  const fromOlm = blueprint('olm', {
    version: undefined,
    versionFrom: { clusterServiceVersion: 'vendor' },
    extra: [configMap('about', { version: '${fitout.version}' })],
  });
  await world.install('olm', Object.fromEntries(keys.map((key) => [key, {}])));
  const stall = async () => {
    await world.put(fromOlm);
    for (const key of keys) await world.condition(key, 'Stalled');
  };
  await stall();
  await world.put(blueprint('olm'));
  for (const key of keys) await world.ready(key);
  await stall();
  await world.delete('Blueprint', 'olm');
  await eventually(async () => !(await world.controller.probe('/healthz')).text.includes('ClusterServiceVersion'));
  await world.delete('Operand', keys[0]);
  await world.gone('Deployment', keys[0]);
});

test('deleting an Operand keeps its claim, and recreating it adopts the claim', async () => {
  await world.install('keep', { 'keep-a/one': {} }, { extra: [claim('data')] });
  const { uid } = (await world.get('PersistentVolumeClaim', 'keep-a/data')).metadata;
  await world.delete('Operand', 'keep-a/one');
  await world.event('keep-a/one', 'Deleted');
  assert.deepEqual(
    [await world.get('Deployment', 'keep-a/one'), await world.get('Service', 'keep-a/one')],
    [undefined, undefined],
  );
  assert.equal((await world.event('keep-a/one', 'Kept')).message, 'kept PersistentVolumeClaim keep-a/data');

  await world.put(operand('keep-a/one', 'keep'));
  const { inventory } = await world.ready('keep-a/one');
  assert.equal(inventory.find(({ id }) => id === '/PersistentVolumeClaim/keep-a/data').uid, uid);

  await world.put(blueprint('keep'));
  await eventually(async () => assert.equal((await world.ready('keep-a/one')).inventory.length, 2));
  assert.equal((await world.get('PersistentVolumeClaim', 'keep-a/data')).metadata.deletionTimestamp, undefined);
});

test('pruning passes over an object that has been replaced or disowned', async () => {
  const names = ['replaced', 'disowned', 'plain'];
  await world.install('swap', { 'swap-a/one': {} }, { extra: names.map((name) => configMap(name, {})) });
  await world.controller.stop();
  await world.delete('ConfigMap', 'swap-a/replaced');
  await world.put(object('ConfigMap', 'swap-a/replaced', {}, { annotations: { 'fitout.dev/owner': 'swap-a/one' } }));
  await world.patch('ConfigMap', 'swap-a/disowned', { metadata: { annotations: null } });
  await world.put(blueprint('swap'));
  await world.start();
  await eventually(async () => assert.equal((await world.ready('swap-a/one')).inventory.length, 2));
  const left = await Promise.all(names.map(async (name) => Boolean(await world.get('ConfigMap', `swap-a/${name}`))));
  assert.deepEqual(left, [true, true, false]);
});

test('deletion ends without the Blueprint, without the account, and with the namespace', async () => {
  await world.put(...account('fleeting', 'fitout-applier'));
  await world.install('lost', { 'lost-a/one': {}, 'lost-a/two': {}, 'lost-b/one': {} }, { serviceAccount: 'fleeting' });
  await world.delete('Blueprint', 'lost');
  await world.condition('lost-a/one', 'Stalled', 'BlueprintMissing');
  await world.delete('Operand', 'lost-a/one');
  assert.match((await world.event('lost-a/one', 'Deleted')).message, /Deployment lost-a\/one/);
  assert.equal(await world.get('Deployment', 'lost-a/one'), undefined);

  await world.delete('ServiceAccount', `${SYSTEM}/fleeting`);
  await world.delete('Operand', 'lost-a/two');
  assert.match(
    (await world.event('lost-a/two', 'LeftBehind')).message,
    /fleeting does not exist; left behind: Deployment lost-a\/two/,
  );

  await world.delete('Namespace', 'lost-b');
  await world.gone('Namespace', 'lost-b');
});

test('a namespace that takes the rights of the account with it leaves no Inventory', async () => {
  const spec = { serviceAccount: 'bound', allowedNamespaces: ['bound-a'] };
  await world.namespace('bound-a');
  await world.grantRoles(blueprint('bound', spec));
  await world.install('bound', { 'bound-a/one': {} }, spec);
  const { uid } = (await world.get('Operand', 'bound-a/one')).metadata;
  await world.delete('RoleBinding', 'bound-a/fitout:bound');
  await world.delete('Namespace', 'bound-a');
  await world.gone('Inventory', `${SYSTEM}/${uid}`);
});

test('an Inventory that is deleted is put back, even on an Operand that is blocked', async () => {
  const key = 'drop-a/one';
  await world.install('drop', { [key]: {} });
  await world.configure('drop', { policy: '{' });
  await world.condition(key, 'Stalled');
  await world.controller.idle();
  const inventory = `${SYSTEM}/${(await world.get('Operand', key)).metadata.uid}`;
  await world.delete('Inventory', inventory);
  await eventually(async () => Boolean(await world.get('Inventory', inventory)));
  await world.delete('Operand', key);
  await world.gone('Deployment', key);
});

test('a workload outlives the custom resource that has its finalizer, and a new Operand of that name waits', async () => {
  const [key, path] = ['last-a/one', '/apis/example.org/v1/namespaces/last-a/knobs/k'];
  const knob = {
    apiVersion: 'example.org/v1',
    kind: 'Knob',
    metadata: { name: 'k', finalizers: ['example.org/drain'] },
  };
  const extra = [crd('example.org', 'Knob'), knob];
  await world.install('last', { [key]: {} }, { extra, scope: 'Cluster', serviceAccount: 'installer' });
  await world.delete('Operand', key);
  await eventually(
    () =>
      world.requests().filter(({ verb, objectRef }) => verb === 'delete' && objectRef.resource === 'knobs').length > 1,
  );
  const { uid } = (await world.get('Deployment', key)).metadata;
  assert.match(
    await world.plane.kubectl(['-n', SYSTEM, 'get', 'inventories']),
    /last-a\/one +Knob last-a\/k waits for/,
  );

  await world.put(operand(key, 'last'));
  assert.match(
    (await world.condition(key, 'Reconciling', 'Deleting')).message,
    /Knob last-a\/k waits for its finalizer/,
  );
  await world.plane.call('PATCH', path, { metadata: { finalizers: null } });
  await world.ready(key);
  assert.notEqual((await world.get('Deployment', key)).metadata.uid, uid);
});

test('a pause holds back shared changes but no own edit, and one namespace holds one place', async () => {
  const keys = ['hold-a/one', 'hold-a/two'];
  await world.install('hold', Object.fromEntries(keys.map((key) => [key, {}])));
  const overrides = { 'image-overrides': 'starter: registry.example/broken:1' };
  const writes = await world.watchWrites('hold-');
  await world.configure('hold', { ...overrides, policy: 'rollout: {paused: true}' });
  for (const key of keys) await world.condition(key, 'Reconciling', 'Paused');
  assert.deepEqual(writes(), []);
  await world.patch('Operand', keys[0], { spec: { parameters: { replicas: 2 } } });
  await eventually(async () => (await world.get('Deployment', keys[0])).spec.replicas === 2);
  await world.condition(keys[0], 'Reconciling', 'Paused');
  assert.equal(await world.image(keys[0]), STARTER);
  await world.configure('hold', { policy: 'rollout: {paused: false}' });
  for (const key of keys) await world.ready(key);

  await world.configure('hold', overrides);
  const reasons = async () =>
    Promise.all(keys.map(async (key) => (await world.condition(key, 'Reconciling')).conditions[0].reason));
  await eventually(async () => assert.deepEqual((await reasons()).sort(), ['RollingOut', 'Waiting']));
  const waiting = keys[(await reasons()).indexOf('Waiting')];
  // The platform's edit reaches every namespace, and must not take the bad image there.
  await world.put(configMap('hold-a/platform-ca', { 'ca-bundle.crt': rootCertificates[0] }));
  await eventually(
    async () => (await world.get('ConfigMap', `${keys.find((key) => key !== waiting)}-ca-bundle`)) ?? false,
  );
  await world.controller.idle();
  assert.equal(await world.image(waiting), STARTER);
  await world.patch('Operand', waiting, { spec: remote });
  await eventually(async () => (await world.image(waiting)) === REMOTE);
});

test('the resync repairs kinds that have no watch, a Secret included, and reads unlabelled sources', async (t) => {
  t.after(() => world.start());
  await world.start({ args: ['--resync=2s'] });
  const annotations = { 'fitout.dev/data-from': '${fitout.name}-tuning' };
  const extra = [
    object('Secret', 'token', { stringData: { key: 'right' } }),
    object('ConfigMap', 'settings', { data: { a: '1' } }, { annotations }),
  ];
  await world.install('slow', { 'slow-a/one': {} }, { extra, serviceAccount: 'installer' });
  await world.patch('Secret', 'slow-a/token', { stringData: { key: 'wrong' } });
  await world.plane.call('DELETE', pathOf('Service', 'slow-a/one'));
  await world.put(configMap('slow-a/one-tuning', { a: '2' }));
  await eventually(async () => {
    assert.equal(atob((await world.get('Secret', 'slow-a/token')).data.key), 'right');
    assert.ok(await world.get('Service', 'slow-a/one'));
    assert.equal((await world.get('ConfigMap', 'slow-a/settings')).data.a, '2');
  });
});
