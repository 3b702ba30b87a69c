// What the controller reads for an Operand's author, what it shows them, and what a Blueprint's account may grant.
import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { SYSTEM } from './harness/fitout.js';
import {
  account,
  blueprint,
  configMap,
  crd,
  object,
  operand,
  pathOf,
  STARTER,
  withStatus,
  workload,
} from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
// These tests look at all that the controller reads and reports, so no other test's Operands may be there.
beforeEach(() => world.reset());

const RBAC = 'rbac.authorization.k8s.io';
const PRIVATE = 'for-administrators-only';

/** The status of the namespace's Operands, and its events, as text. */
async function shown(namespace) {
  await world.controller.idle();
  const operands = await world.plane.get(`/apis/fitout.dev/v1alpha1/namespaces/${namespace}/operands`);
  const events = await world.plane.get(`/api/v1/namespaces/${namespace}/events`);
  return JSON.stringify([operands.items.map(({ status }) => status), events.items.map(({ message }) => message)]);
}

/** Every path that the controller has asked for, as itself or as an account, and that has this word. */
const asked = (word) =>
  world
    .requests()
    .map(({ requestURI }) => decodeURIComponent(requestURI))
    .filter((uri) => uri.includes(word));

/** Applies the Blueprint, and the roles that `fitout rbac` prints for it. */
async function offer(name, spec) {
  await world.grantRoles(blueprint(name, spec));
  await world.put(blueprint(name, spec));
}

const settings = (name, source) =>
  object('ConfigMap', name, { data: { level: 'info' } }, { annotations: { 'fitout.dev/data-from': source } });

test('no text of an author selects an object outside their namespace, or shows that it exists', async () => {
  await world.namespace('theirs');
  await world.namespace('read-bait');
  for (const name of ['bait', 'for-bait', 'for-read-bait', 'bait-ca-bundle', 'bait-config'])
    await world.put(configMap(`${SYSTEM}/${name}`, { note: PRIVATE }), configMap(`theirs/${name}`, { note: PRIVATE }));
  await world.put(configMap(`${SYSTEM}/defaults`, { shared: 'yes' }), configMap('read-bait/for-bait', { own: 'yes' }));
  const sources = {
    name: '${fitout.name}',
    prefix: 'for-${fitout.name}',
    namespace: 'for-${fitout.namespace}',
    value: '${fitout.values.source}',
    fixed: 'defaults',
  };
  const marked = (name, annotations) => {
    const pod = { spec: { containers: [{ name: 'app', image: 'registry.example/job:1' }], restartPolicy: 'Never' } };
    return object('Job', name, { spec: { template: pod } }, { annotations });
  };
  const parameters = { replicas: { default: 0 }, source: { default: 'bait' } };
  await world.put(
    blueprint('read', {
      parameters,
      values: [{ name: 'source', expression: "'for-' + name" }],
      extra: Object.entries(sources).map(([name, source]) => settings(`\${fitout.name}-${name}`, source)),
    }),
    ...Object.entries({
      parameter: { extra: [settings('a', '${fitout.parameters.source}')] },
      restart: { extra: [marked('a', { 'fitout.dev/restart-on': '${fitout.parameters.source}' })] },
      rendered: { scope: 'Cluster', homeNamespaces: ['home'], extra: [configMap(`${SYSTEM}/for-\${fitout.name}`)] },
    }).map(([name, spec]) => blueprint(name, { parameters, allowedNamespaces: ['read-*'], ...spec })),
    blueprint('closed', { configMap: 'bait-config', allowedNamespaces: ['theirs'] }),
  );
  const since = world.requests().length;
  const source = (fields) => ({ trust: { sources: [{ configMap: 'bait', ...fields }] } });
  const marks = { 'fitout.dev/data-from': 'bait', 'fitout.dev/restart-on': 'bait', 'fitout.dev/owner': 'bait' };
  const owner = { apiVersion: 'example.com/v1', kind: 'Unknown', name: 'bait', uid: 'bait', controller: true };
  const metadata = { labels: marks, annotations: marks, ownerReferences: [owner] };
  const cases = Object.entries({
    bait: ['read', {}, 'RolledOut'],
    marked: ['read', {}, 'RolledOut', metadata],
    parameter: ['parameter', {}, 'PlaceholderForbidden'],
    restart: ['restart', {}, 'RestartSourceMissing'],
    'read-bait': ['rendered', {}, 'PlaceholderForbidden'],
    source: ['read', source({}), 'CaSourceMissing'],
    system: ['read', source({ system: true }), 'CaSourceForbidden'],
    elsewhere: ['read', source({ namespace: SYSTEM }), 'CaSourceForbidden'],
    path: ['read', source({ configMap: `../../${SYSTEM}/configmaps/bait` }), 'NameInvalid'],
    closed: ['closed', {}, 'NamespaceNotAllowed'],
    detour: [`../../../../api/v1/namespaces/${SYSTEM}/configmaps/bait`, {}, 'BlueprintMissing'],
  });
  for (const [name, [of, spec, , more]] of cases)
    await world.put(object('Operand', `read-bait/${name}`, { spec: { blueprint: of, ...spec } }, more));
  for (const [name, [, , reason]] of cases)
    await world.condition(`read-bait/${name}`, reason === 'RolledOut' ? 'Ready' : 'Stalled', reason);

  const data = async (name) => (await world.get('ConfigMap', `read-bait/bait-${name}`)).data;
  assert.deepEqual(await Promise.all(Object.keys(sources).map(data)), [
    { level: 'info' },
    { level: 'info', own: 'yes' },
    { level: 'info' },
    { level: 'info', own: 'yes' },
    { level: 'info', shared: 'yes' },
  ]);
  assert.doesNotMatch(await shown('read-bait'), new RegExp(`${PRIVATE}|theirs|${SYSTEM}/bait`));
  const reads = world
    .requests()
    .slice(since)
    .filter(({ verb, objectRef }) => verb === 'get' && objectRef?.resource === 'configmaps')
    .map(({ objectRef }) => `${objectRef.namespace}/${objectRef.name}`);
  const named = ['defaults', 'parameter-config', 'read-config', 'rendered-config', 'restart-config'];
  assert.deepEqual(
    [...new Set(reads.filter((key) => !key.startsWith('read-bait/')))].sort(),
    named.map((name) => `${SYSTEM}/${name}`),
  );
  assert.deepEqual(asked('/theirs/'), []);
});

test("pods are listed only in a workload's own namespace, and a node's words lose their passwords", async () => {
  world.slowNamespaces.add('pods-');
  await world.namespace('pods-a');
  await world.put(blueprint('pods'), operand('pods-a/fitout-controller', 'pods'));
  const waiting = { reason: 'ErrImagePull', message: 'cannot reach http://me:hunter2@proxy.example:3128' };
  await eventually(() => world.failPods('pods-a', { waiting }, 'Pending'));
  await world.patch('Deployment', 'pods-a/fitout-controller', { metadata: { labels: { look: 'again' } } });
  await eventually(async () => assert.match(await shown('pods-a'), /me:\*\*\*@proxy/));
  assert.doesNotMatch((await shown('pods-a')) + JSON.stringify(world.controller.logs), /hunter2/);
  assert.ok(asked('/pods?').every((uri) => /^\/api\/v1\/namespaces\/pods-a\//.test(uri)));
});

test("an accepted resource's fields reach no further, and its status shows only what was applied for it", async () => {
  await world.plane.apply(withStatus(crd('example.com', 'App')));
  await world.plane.established();
  const status = { reason: 'reason', data: 'objects.?ConfigMap.orValue({}).map(key, objects.ConfigMap[key].data)' };
  const accepts = [{ group: 'example.com', kind: 'App', reconcile: true, fields: { trust: ['spec.trust'] }, status }];
  const annotations = { 'release.openshift.io/create-only': 'true' };
  await offer('app', {
    accepts,
    extra: [settings('settings', '${fitout.name}'), object('ConfigMap', 'kept-${fitout.name}', {}, { annotations })],
  });
  await world.namespace('app-a');
  await world.put(configMap(`${SYSTEM}/lure`, { note: PRIVATE }), configMap('app-a/kept-lure', { note: PRIVATE }));
  const path = '/apis/example.com/v1/namespaces/app-a/apps';
  const resource = { apiVersion: 'example.com/v1', kind: 'App', metadata: { name: 'lure' }, spec: {} };
  await world.plane.call('POST', path, resource);
  const shows = (want) =>
    eventually(async () => assert.deepEqual((await world.plane.get(`${path}/lure`)).status, want));
  await shows({ reason: 'RolledOut', data: [{ level: 'info' }] });
  await world.plane.call('PATCH', `${path}/lure`, {
    spec: { trust: { sources: [{ configMap: 'lure', system: true }] } },
  });
  await shows({ reason: 'CaSourceForbidden', data: [{ level: 'info' }] });
  assert.deepEqual(asked(`${SYSTEM}/configmaps/lure`), []);

  // A resource that is named after someone else's Operand does not get that Operand's events.
  await world.put(operand('app-a/taken', 'absent'));
  await world.condition('app-a/taken', 'Stalled', 'BlueprintMissing');
  await world.plane.call('POST', path, { ...resource, metadata: { name: 'taken' } });
  const reasons = async () => {
    const query = 'fieldSelector=involvedObject.kind=App,involvedObject.name=taken';
    return (await world.plane.get(`/api/v1/namespaces/app-a/events?${query}`)).items.map(({ reason }) => reason);
  };
  await eventually(async () => (await reasons()).includes('OperandConflict'));
  await world.put(blueprint('absent'));
  await world.event('app-a/taken', 'NamespaceNotAllowed');
  await world.controller.idle();
  assert.deepEqual(await reasons(), ['OperandConflict']);
});

test('status and events name no Operand of another namespace', async () => {
  const spec = { scope: 'Cluster', homeNamespaces: ['home'], extra: [configMap('default/common', { a: 'b' })] };
  await world.install('pair', { 'pair-first/one': {} }, spec);
  await world.namespace('pair-second');
  await world.put(operand('pair-second/one', 'pair'));
  await world.condition('pair-second/one', 'Stalled', 'ObjectForeign');
  assert.doesNotMatch(await shown('pair-second'), /pair-first/);

  await world.put(blueprint('pair', { ...spec, extra: [configMap('default/unowned', { a: 'b' })] }));
  await eventually(async () => {
    const { status } = await world.get('Operand', 'pair-first/one');
    assert.match(status.conditions[0].message, /unowned.* an Operand of another namespace$/);
  });
  assert.doesNotMatch(await shown('pair-second'), /pair-first/);
  assert.doesNotMatch(await shown('pair-first'), /pair-second/);

  await world.install('line', { 'line-a/one': {}, 'line-b/one': {} });
  const policy = 'rollout: {maxConcurrent: 1}';
  await world.configure('line', { policy, 'image-overrides': 'starter: registry.example/broken:1' });
  const [holder] = (await world.controller.logged('Operands wait for slots')).holders;
  const waiting = holder === 'line-a/one' ? 'line-b' : 'line-a';
  const { message } = await world.condition(`${waiting}/one`, 'Reconciling', 'Waiting');
  assert.match(message, /: 1 other Operand has yet to roll out/);
  const holders = '{range .items[?(@.status.rollout.holdsPlace==true)]}{.metadata.namespace}/{.metadata.name}{end}';
  const listed = await world.plane.kubectl(['get', 'operands', '-A', '-o', `jsonpath=${holders}`]);
  assert.equal(listed, holder);
  assert.ok(!(await shown(waiting)).includes(holder.split('/')[0]));
});

test("what the server quotes of a Secret or of a proxy's address reaches no status, event or log", async () => {
  const validations = [
    {
      expression: 'false',
      messageExpression:
        "has(object.data) ? 'found ' + object.data.password : 'found ' + object.spec.template.spec.containers[0].env[0].value",
    },
  ];
  const resourceRules = [
    { apiGroups: ['', 'apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets', 'deployments'] },
  ];
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'quote-a' } };
  const own = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'quote' } };
  await world.plane.apply([
    {
      ...own,
      kind: 'ValidatingAdmissionPolicy',
      spec: {
        matchConstraints: { resourceRules, namespaceSelector },
        validations: validations.map((validation) => ({ ...validation, reason: 'Forbidden' })),
      },
    },
    { ...own, kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: 'quote', validationActions: ['Deny'] } },
  ]);
  await world.namespace('quote-a');
  const secret = object('Secret', 'login', { stringData: { password: 'hunter2' } });
  await eventually(async () => {
    const { text } = await world.plane.request('POST', '/api/v1/namespaces/quote-a/secrets?dryRun=All', secret);
    return text.includes(`found ${btoa('hunter2')}`);
  });
  const containers = [{ name: 'app', image: STARTER, env: [{ name: 'URL', value: 'http://me:hunter2@db.example' }] }];
  const files = { 'app.json': JSON.stringify(workload('Deployment', 'database', { containers })) };
  const components = [{ name: 'app', manifests: ['app.json'] }];
  await world.configure('quote', { proxy: 'httpProxy: http://me:hunter2@proxy.example:3128' });
  await world.put(
    ...account('quoted', 'cluster-admin'),
    blueprint('quote'),
    blueprint('database', { allowedNamespaces: ['quote-a'], components, files }),
    operand('quote-a/database', 'database'),
    blueprint('login', { allowedNamespaces: ['quote-a'], serviceAccount: 'quoted', extra: [secret] }),
    operand('quote-a/proxied', 'quote'),
    operand('quote-a/login', 'login'),
  );
  const says = (key, pattern) =>
    eventually(async () => assert.match((await world.condition(key, 'Stalled')).message, pattern));
  await says('quote-a/database', /found http:\/\/me:\*\*\*@db/);
  await says('quote-a/proxied', /Secret quote-a\/proxied-fitout-proxy: an admission webhook or policy denies it/);
  await says('quote-a/login', /Secret quote-a\/login: an admission webhook or policy denies it/);
  const all = (await shown('quote-a')) + JSON.stringify(world.controller.logs);
  assert.doesNotMatch(all, new RegExp(`hunter2|${btoa('hunter2')}`));
});

test('the account that `fitout rbac` prints installs every form of role, and can grant itself no more', async () => {
  const reads = (resource, more) => ({ apiGroups: [''], resources: [resource], verbs: ['get'], ...more });
  const bind = (kind, name, subject = { name: 'default', namespace: '${fitout.namespace}' }) => ({
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ kind: 'ServiceAccount', ...subject }],
  });
  const wide = '${fitout.namespace}-${fitout.name}';
  const labels = { [`${RBAC}/aggregate-to-view`]: 'true' };
  await world.namespace('roles-a');
  await world.put(
    object('Role', 'roles-a/outside', { rules: [reads('resourcequotas')] }),
    object('ClusterRole', 'gathered', { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] } }),
  );
  const spec = {
    scope: 'Cluster',
    serviceAccount: 'roles',
    parameters: { replicas: { default: 0 }, verb: { enum: ['list', 'watch'], default: 'list', supplies: ['rules'] } },
    extra: [
      object('Role', 'fixed', { rules: [reads('secrets', { resourceNames: ['one'] })] }),
      object('RoleBinding', 'fixed', bind('Role', 'fixed')),
      object('Role', '${fitout.name}', {
        rules: [reads('pods', { resourceNames: ['${fitout.name}-0'], verbs: ['${fitout.parameters.verb}'] })],
      }),
      object('RoleBinding', '${fitout.name}', bind('Role', '${fitout.name}')),
      object('ClusterRole', wide, { rules: [reads('nodes'), { nonResourceURLs: ['/metrics'], verbs: ['get'] }] }),
      object('ClusterRoleBinding', wide, bind('ClusterRole', wide)),
      object('ClusterRole', 'roles-part', { rules: [reads('limitranges')] }, { labels }),
      object('RoleBinding', 'part', bind('ClusterRole', 'roles-part')),
      object('RoleBinding', 'outside', bind('Role', 'outside')),
      object('ClusterRoleBinding', 'roles-gathered', bind('ClusterRole', 'gathered')),
    ],
  };
  await offer('roles', spec);
  await world.put(operand('roles-a/one', 'roles'));
  await world.ready('roles-a/one');
  await world.patch('Operand', 'roles-a/one', { spec: { parameters: { verb: 'watch' } } });
  await world.ready('roles-a/one');

  const token = await world.plane.tokenFor(SYSTEM, 'roles');
  const itself = { name: 'roles', namespace: SYSTEM };
  const aggregationRule = { clusterRoleSelectors: [{}] };
  for (const [kind, key, fields] of [
    ['Role', 'roles-a/more', { rules: [reads('secrets')] }],
    ['Role', 'roles-a/fixed', { rules: [reads('secrets')] }],
    ['ClusterRole', 'roles-a-one', { rules: [reads('secrets')] }],
    ['ClusterRole', 'roles-part', { aggregationRule }],
    ['ClusterRole', 'fitout:roles', { rules: [reads('secrets')] }],
    ['RoleBinding', 'roles-a/more', bind('ClusterRole', 'admin', itself)],
    ['RoleBinding', 'kube-system/more', bind('Role', 'system:controller:token-cleaner', itself)],
    ['ClusterRoleBinding', 'more', bind('ClusterRole', 'cluster-admin', itself)],
  ]) {
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const path = `${pathOf(kind, key)}?fieldManager=test&force=true`;
    const { status, text } = await world.plane.request('PATCH', path, object(kind, key, fields), { token, headers });
    assert.equal(status, 403, text);
    assert.match(text, /not currently held|cluster-admin privileges/);
  }

  await world.delete('Operand', 'roles-a/one');
  await world.gone('ClusterRole', 'roles-a-one');
});
