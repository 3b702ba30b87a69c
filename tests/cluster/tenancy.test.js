// What an Operand's author cannot do, and what the shipped accounts cannot.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { SYSTEM } from './harness/fitout.js';
import { account, blueprint, configMap, crd, object, operand, pathOf, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();

async function may(user, verb, resource, namespace, more) {
  const [group, plural] = resource.includes('/') ? resource.split('/') : ['', resource];
  const spec = { user, resourceAttributes: { verb, group, resource: plural, namespace, ...more } };
  return (await world.plane.call('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).status
    .allowed;
}

/** Creates an Operand, expects it to stall, and checks that nothing was created for it. */
async function refused(key, name, spec, reason) {
  await world.namespace(key.split('/')[0]);
  await world.put(operand(key, name, spec));
  const status = await world.condition(key, 'Stalled', reason);
  assert.equal(await world.get('Deployment', key), undefined);
  return status;
}

test('the API server refuses any change to capabilities or to the Blueprint', async () => {
  await world.namespace('fixed');
  const capabilities = { enabled: ['A', 'B'], disabled: ['C'] };
  await world.put(operand('fixed/set', 'none', { capabilities }), operand('fixed/unset', 'none'));
  for (const [key, patch, message] of [
    ['fixed/unset', { spec: { capabilities } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: { capabilities: null } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: { capabilities: { disabled: null } } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: { capabilities: { enabled: ['A'] } } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: { capabilities: { enabled: ['A', 'D'] } } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: { capabilities: { baseline: 'None' } } }, /capabilities cannot be changed/],
    ['fixed/set', { spec: null }, /spec: Required value/],
    ['fixed/set', { spec: { blueprint: 'other' } }, /blueprint cannot be changed/],
    ['fixed/set', { spec: { containers: { app: { name: 'a', image: 'b' } } } }, /name or image, not both/],
  ]) {
    await assert.rejects(world.patch('Operand', key, patch), message, JSON.stringify(patch));
  }
  await world.patch('Operand', 'fixed/set', { spec: { capabilities: { enabled: ['B', 'A'] }, platform: 'AWS' } });
  await assert.rejects(world.put(blueprint('open', { scope: 'Cluster', allowedNamespaces: ['*'] })), /every namespace/);
});

test('an Operand waits for its Blueprint', async () => {
  await refused('late-a/one', 'late', {}, 'BlueprintMissing');
  await world.put(blueprint('late'));
  await world.runs('late-a/one', STARTER);
});

test('an Operand cannot pin an unpinnable image, or use a Blueprint that is not allowed in its namespace', async () => {
  await world.put(blueprint('shut'));
  const pin = { containers: { app: { image: 'registry.example/mine:1' } } };
  assert.match((await refused('shut-a/pinned', 'shut', pin)).message, /pin/);
  assert.match((await refused('outsider/one', 'shut', {})).message, /outsider/);
});

test("an Operand cannot read another namespace's ConfigMap", async () => {
  await world.put(blueprint('peek'));
  await world.namespace('peek-b');
  const data = { 'ca-bundle.crt': rootCertificates[0] };
  await world.put(configMap('peek-b/theirs', data), configMap(`${SYSTEM}/theirs`, data));
  const sources = [
    { configMap: 'theirs' },
    { configMap: 'theirs', namespace: 'peek-b' },
    { configMap: 'theirs', system: true },
    { configMap: 'peek-b/theirs' },
    { configMap: '../../peek-b/configmaps/theirs' },
  ];
  for (const [index, source] of sources.entries())
    await refused(`peek-a/try${index}`, 'peek', { trust: { sources: [source] } });
  const asked = world.requests().filter(({ requestURI }) => requestURI.includes('theirs'));
  assert.deepEqual([...new Set(asked.map(({ requestURI }) => requestURI))], [pathOf('ConfigMap', 'peek-a/theirs')]);
});

test('an Operand cannot take over a foreign object, and deleting it leaves that object alone', async () => {
  await world.put(blueprint('grab'));
  await world.namespace('grab-a');
  await world.put(object('Service', 'grab-a/one', { spec: { ports: [{ port: 5432 }] } }));
  const before = await world.get('Service', 'grab-a/one');
  const { message } = await refused('grab-a/one', 'grab', {}, 'ObjectForeign');
  assert.equal(message, 'Service grab-a/one exists, and was not created for this Operand');

  // Not even with a status that claims it.
  const inventory = [{ id: '/Service/grab-a/one', apiVersion: 'v1', uid: before.metadata.uid }];
  await world.plane.call('PATCH', `${pathOf('Operand', 'grab-a/one')}/status`, {
    status: { inventory, serviceAccount: 'fitout-applier' },
  });
  const record = `${SYSTEM}/${(await world.get('Operand', 'grab-a/one')).metadata.uid}`;
  await eventually(async () => Boolean(await world.get('Inventory', record)));
  await world.delete('Operand', 'grab-a/one');
  await world.gone('Inventory', record);
  assert.deepEqual(await world.get('Service', 'grab-a/one'), before);

  await world.patch('Service', 'grab-a/one', {
    metadata: { annotations: { 'fitout.dev/owner': 'grab-a/one' } },
    spec: { ports: [{ port: 80 }] },
  });
  await world.put(operand('grab-a/one', 'grab'));
  await world.ready('grab-a/one');
});

test('of two Operands that render one object, its owner keeps it, and with no owner both are blocked', async () => {
  const extra = [configMap('shared', { a: 'b' })];
  await world.install('twin', { 'twin-a/first': {} }, { extra });
  assert.match(
    (await refused('twin-a/second', 'twin', {}, 'ObjectForeign')).message,
    /belongs to Operand twin-a\/first/,
  );
  await world.ready('twin-a/first');

  await world.controller.stop();
  await world.namespace('twin-b');
  await world.put(operand('twin-b/first', 'twin'), operand('twin-b/second', 'twin'));
  await world.start();
  for (const key of ['twin-b/first', 'twin-b/second']) await world.condition(key, 'Stalled', 'ObjectContested');
  assert.equal(await world.get('ConfigMap', 'twin-b/shared'), undefined);
  await world.delete('Operand', 'twin-b/first');
  await world.ready('twin-b/second');
});

test('a Blueprint does only what its account may', async () => {
  await world.put(blueprint('weak', { extra: [object('Secret', 'token', { stringData: { a: 'b' } })] }));
  assert.match((await refused('weak-a/one', 'weak', {}, 'ApplyForbidden')).message, /fitout-applier.*secrets/);
  await world.put(blueprint('self', { serviceAccount: 'fitout-controller' }));
  assert.match((await refused('self-a/one', 'self', {}, 'ApplyForbidden')).message, /cannot impersonate/);
  await world.put(blueprint('nobody', { serviceAccount: 'nobody' }));
  await refused('nobody-a/one', 'nobody', {}, 'AccountMissing');
});

test('a kind that turns out to be cluster-scoped needs `scope: Cluster`, whatever the account may do', async () => {
  await world.put(crd('example.com', 'Gadget', 'Cluster'), ...account('mighty', 'cluster-admin'));
  await eventually(async () => Boolean(await world.plane.get('/apis/example.com/v1')));
  const spec = {
    serviceAccount: 'mighty',
    extra: [{ apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'g' } }],
  };
  await world.put(blueprint('wide', spec));
  assert.match((await refused('wide-a/one', 'wide', {}, 'ApplyRejected')).message, /cluster-scoped/);
  assert.equal(await world.plane.get('/apis/example.com/v1/gadgets/g'), undefined);

  await world.put(blueprint('wide', { ...spec, scope: 'Cluster' }));
  await world.ready('wide-a/one');
  assert.ok(await world.plane.get('/apis/example.com/v1/gadgets/g'));
  await world.delete('Operand', 'wide-a/one');
  await world.event('wide-a/one', 'Deleted');
  assert.equal(await world.plane.get('/apis/example.com/v1/gadgets/g'), undefined);
});

test('the shipped accounts have no more than they need', async () => {
  const [controller, applier] = ['controller', 'applier'].map(
    (name) => `system:serviceaccount:${SYSTEM}:fitout-${name}`,
  );
  for (const namespace of ['default', SYSTEM]) {
    for (const verb of ['get', 'list', 'watch', 'create']) {
      assert.equal(await may(applier, verb, 'secrets', namespace), false);
      assert.equal(await may(controller, verb, 'secrets', namespace), namespace === SYSTEM);
    }
    for (const verb of ['create', 'update', 'patch', 'delete']) {
      for (const resource of [
        'pods',
        'configmaps',
        'apps/deployments',
        'apps/statefulsets',
        'apps/daemonsets',
        'batch/jobs',
      ]) {
        assert.equal(await may(controller, verb, resource, namespace), false, `${verb} ${resource}`);
      }
      assert.equal(await may(applier, verb, 'rbac.authorization.k8s.io/rolebindings', namespace), false);
    }
  }
  assert.equal(await may(controller, 'impersonate', 'serviceaccounts', SYSTEM, { name: 'fitout-applier' }), true);
  assert.equal(await may(controller, 'impersonate', 'serviceaccounts', SYSTEM, { name: 'default' }), false);
});

test("a namespace's editors may write Operands, but neither their status nor Blueprints", async () => {
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' };
  await world.put(object('RoleBinding', 'default/editors', { roleRef, subjects: [{ kind: 'User', name: 'editor' }] }));
  await eventually(() => may('editor', 'create', 'fitout.dev/operands', 'default'));
  assert.equal(await may('editor', 'patch', 'fitout.dev/operands', 'default', { subresource: 'status' }), false);
  assert.equal(await may('editor', 'create', 'fitout.dev/blueprints'), false);
});

test("the controller's pod is admitted under the restricted profile", async () => {
  assert.equal(
    (await world.get('Namespace', SYSTEM)).metadata.labels['pod-security.kubernetes.io/enforce'],
    'restricted',
  );
  await eventually(
    async () => (await world.get('Deployment', `${SYSTEM}/fitout-controller`)).status.availableReplicas === 1,
  );
});
