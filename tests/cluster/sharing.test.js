// Objects whose fields have other managers too, and what status says when something is wrong.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import {
  account,
  blueprint,
  configMap,
  object,
  operand,
  pathOf,
  REMOTE,
  STARTER,
  workload,
} from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const setImage = (key, image, manager) =>
  world.plane.call(
    'PATCH',
    `${pathOf('Deployment', key)}?fieldManager=${manager}`,
    [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: image }],
    { headers: { 'content-type': 'application/json-patch+json' } },
  );

/** Has the Operand looked at again, as an edit that changes nothing does. */
async function resync(key, replicas = 1) {
  await world.patch('Operand', key, { spec: { parameters: { replicas } } });
  await world.ready(key);
}

for (const [name, command] of Object.entries({
  client: ['apply'],
  server: ['apply', '--server-side'],
  created: ['create', '--field-manager=old-operator'],
})) {
  test(`an adopted Deployment loses what \`kubectl ${command.join(' ')}\` wrote, and keeps what others added`, async () => {
    const key = `${name}-a/one`;
    await world.namespace(`${name}-a`);
    const old = workload('Deployment', key, { containers: [{ name: 'legacy', image: 'old:1' }] }, { replicas: 3 });
    old.metadata.finalizers = ['example.com/keep'];
    await world.plane.kubectl([...command, '-f', '-'], { input: JSON.stringify(old) });
    await world.plane.kubectl(['rollout', 'restart', '-n', `${name}-a`, 'deployment/one']);
    await world.plane.kubectl(['annotate', '-n', `${name}-a`, 'deployment/one', `fitout.dev/owner=${key}`]);
    await world.install(name, { [key]: { parameters: { replicas: 2 } } });
    const { metadata, spec } = await world.get('Deployment', key);
    assert.deepEqual(
      [
        spec.replicas,
        spec.template.spec.containers.map(({ image }) => image),
        Object.keys(spec.template.metadata.annotations),
        metadata.finalizers,
      ],
      [2, [STARTER], ['kubectl.kubernetes.io/restartedAt'], ['example.com/keep']],
    );
  });
}

test('the help does not advise taking an object from Helm or Argo CD', async () => {
  await world.put(blueprint('tool'));
  for (const [tool, mark] of [
    ['Helm', 'meta.helm.sh/release-name'],
    ['Argo CD', 'argocd.argoproj.io/tracking-id'],
  ]) {
    const namespace = `tool-${tool.length}`;
    await world.namespace(namespace);
    await world.put(
      object('Service', `${namespace}/one`, { spec: { ports: [{ port: 80 }] } }, { annotations: { [mark]: 'x' } }),
      operand(`${namespace}/one`, 'tool'),
    );
    const [{ message, help }] = (await world.condition(`${namespace}/one`, 'Stalled', 'ObjectForeign')).diagnostics;
    assert.ok(message.endsWith(`is managed by ${tool}`) && help.includes('PodPolicy') && !help.includes('owner'), help);
  }
});

test('what the platform fills in stays, through a resync and through a change', async () => {
  const manifests = (labels) => [
    object(
      'ClusterRole',
      'filled',
      { rules: [], aggregationRule: { clusterRoleSelectors: [{ matchLabels: { fills: 'it' } }] } },
      { labels },
    ),
    object('ServiceAccount', 'app', { imagePullSecrets: [{ name: labels.round }] }, { labels }),
    object(
      'ConfigMap',
      'injected',
      { data: { 'ca-bundle.crt': '' } },
      { labels: { ...labels, 'config.openshift.io/inject-trusted-cabundle': 'true' } },
    ),
  ];
  const spec = (round) => ({ scope: 'Cluster', serviceAccount: 'root', extra: manifests({ round }) });
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
  await world.put(
    ...account('root', 'cluster-admin'),
    object('ClusterRole', 'part', { rules }, { labels: { fills: 'it' } }),
  );
  await world.install('fill', { 'fill-a/one': {} }, spec('first'));
  await world.patch('ServiceAccount', 'fill-a/app', {
    imagePullSecrets: [{ name: 'first' }, { name: 'app-dockercfg-x7' }],
  });
  await world.patch('ConfigMap', 'fill-a/injected', { data: { 'ca-bundle.crt': 'roots' } });
  await eventually(async () => assert.deepEqual((await world.get('ClusterRole', 'filled')).rules, rules));
  // The aggregation would soon put wiped rules back, so every version is looked at.
  const versions = `/apis/rbac.authorization.k8s.io/v1/clusterroles?watch=true&timeoutSeconds=1&fieldSelector=metadata.name=filled`;
  const since = (await world.get('ClusterRole', 'filled')).metadata.resourceVersion;
  const state = async () => [
    (await world.get('ServiceAccount', 'fill-a/app')).imagePullSecrets.map(({ name }) => name).sort(),
    (await world.get('ConfigMap', 'fill-a/injected')).data['ca-bundle.crt'],
  ];
  await resync('fill-a/one');
  assert.deepEqual(await state(), [['app-dockercfg-x7', 'first'], 'roots']);
  await world.put(blueprint('fill', spec('second')));
  await eventually(async () => (await world.get('ConfigMap', 'fill-a/injected')).metadata.labels.round === 'second');
  assert.deepEqual(await state(), [['app-dockercfg-x7', 'second'], 'roots']);
  const { text } = await world.plane.request('GET', `${versions}&resourceVersion=${since}`);
  for (const line of text.trim().split('\n')) assert.deepEqual(JSON.parse(line).object.rules, rules);
});

test('a strategy can change to Recreate or OnDelete, and restarts nothing', async () => {
  const extra = (changed) => [
    workload('Deployment', 'web', {}, changed && { strategy: { type: 'Recreate' } }),
    workload('StatefulSet', 'db', {}, changed && { updateStrategy: { type: 'OnDelete' } }),
    workload('DaemonSet', 'agent', {}, changed && { updateStrategy: { type: 'OnDelete' } }),
  ];
  await world.install('plan', { 'plan-a/one': {} }, { extra: extra() });
  await world.put(blueprint('plan', { extra: extra(true) }));
  await eventually(async () => {
    assert.deepEqual((await world.get('Deployment', 'plan-a/web')).spec.strategy, { type: 'Recreate' });
    assert.deepEqual((await world.get('StatefulSet', 'plan-a/db')).spec.updateStrategy, { type: 'OnDelete' });
    assert.equal((await world.get('DaemonSet', 'plan-a/agent')).spec.updateStrategy.type, 'OnDelete');
  });
  await world.ready('plan-a/one');
  assert.equal(await world.rollouts('plan-a/web'), 1);
});

test('it gives way to a controller that keeps rewriting the image, names it, and reports the live image', async () => {
  const [key, theirs] = ['fight-a/one', 'registry.example/theirs:1'];
  await world.install('fight', { [key]: {} });
  for (let round = 0; round < 2; round++) {
    await setImage(key, theirs, 'image-updater');
    await world.runs(key, STARTER);
  }
  await setImage(key, theirs, 'image-updater');
  const { message, images } = await world.condition(key, 'Stalled', 'FieldContested');
  assert.match(
    message,
    /^`image-updater` keeps changing `spec.template.spec.containers\[name=app\].image` of Deployment/,
  );
  assert.deepEqual([images[0].image, images[0].rule], [theirs, 'live']);
  await world.start();
  await world.controller.idle();
  assert.equal(await world.image(key), theirs);

  await resync(key);
  assert.equal((await world.runs(key, STARTER)).images[0].image, STARTER);
});

test('an image that a trigger sets is left to it', async () => {
  const triggers = [
    {
      from: { kind: 'ImageStreamTag', name: 'web:1' },
      fieldPath: 'spec.template.spec.containers[?(@.name=="app")].image',
    },
  ];
  const web = workload('Deployment', 'web');
  web.metadata.annotations = { 'image.openshift.io/triggers': JSON.stringify(triggers) };
  await world.install('trigger', { 'trigger-a/one': {} }, { extra: [web] });
  await setImage('trigger-a/web', 'registry.example/stream:2', 'openshift-controller-manager');
  await resync('trigger-a/one', 2);
  const { images } = await world.ready('trigger-a/one');
  assert.equal(await world.image('trigger-a/web'), 'registry.example/stream:2');
  assert.match(images.find(({ rule }) => rule === 'live').reason, /`openshift-controller-manager` has set it/);
});

test('a pod that cannot pull is named, and without the right to list pods the count is given', async (t) => {
  const key = 'why-a/one';
  await world.install('why', { [key]: {} });
  await world.configure('why', { 'image-overrides': 'starter: registry.example/broken:1' });
  await eventually(() =>
    world.failPods('why-a', { waiting: { reason: 'ErrImagePull', message: 'not found' } }, 'Pending'),
  );
  const says = (pattern) =>
    eventually(async () => assert.match((await world.condition(key, 'Reconciling', 'RollingOut')).message, pattern));
  await says(/pod one-\S+ cannot pull `registry.example\/broken:1` \(ErrImagePull: not found\)/);

  const { rules } = await world.get('ClusterRole', 'fitout-controller');
  t.after(() => world.patch('ClusterRole', 'fitout-controller', { rules }));
  await world.patch('ClusterRole', 'fitout-controller', {
    rules: rules.filter(({ resources }) => !resources.includes('pods')),
  });
  await says(/old pods still run: 1/);
});

test('a lapsed override is reported only where its image runs', async () => {
  await world.configure('lapse', { 'image-overrides': `remote-2.24: ${REMOTE}-fix` });
  await world.install('lapse', { 'lapse-a/one': {}, 'lapse-b/one': { containers: { app: { name: 'remote' } } } });
  const codes = async (key) => ((await world.ready(key)).diagnostics ?? []).map(({ code }) => code);
  assert.deepEqual([await codes('lapse-a/one'), await codes('lapse-b/one')], [[], ['image-override-lapsed']]);
});

test('a missing source is looked for again, with help that names no flag', async () => {
  await world.namespace('late-a');
  await world.put(blueprint('late'), operand('late-a/one', 'late', { trust: { sources: [{ configMap: 'later' }] } }));
  const { diagnostics } = await world.condition('late-a/one', 'Stalled', 'CaSourceMissing');
  assert.equal(diagnostics[0].help, 'create it, or mark it `optional: true`');
  await world.put(configMap('late-a/later', { 'ca-bundle.crt': makeAuthority('Late').certificate }));
  await world.ready('late-a/one');
});

test('the roles that `fitout rbac` prints are enough to install, change and delete, and grant no more', async () => {
  const rules = [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }];
  const bind = (kind, name) => ({
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name },
    subjects: [{ kind: 'ServiceAccount', name: 'app', namespace: '${fitout.namespace}' }],
  });
  const extra = [
    object('ServiceAccount', 'app'),
    object('Role', 'reader', { rules }),
    object('RoleBinding', 'reader', bind('Role', 'reader')),
    object('RoleBinding', 'viewer', bind('ClusterRole', 'view')),
    object('ClusterRole', 'least-reader', { rules }),
    object('ClusterRoleBinding', 'least-reader', bind('ClusterRole', 'least-reader')),
  ];
  const spec = { scope: 'Cluster', serviceAccount: 'least', extra };
  const { stdout, stderr } = fitout(['rbac', '-'], JSON.stringify(blueprint('least', spec)));
  assert.equal(stderr, '');
  await world.plane.apply(stdout);
  await world.install('least', { 'least-a/one': {} }, spec);
  await resync('least-a/one', 2);
  const may = (...question) =>
    world.plane.kubectl(['auth', 'can-i', `--as=system:serviceaccount:${SYSTEM}:least`, ...question]).then(
      () => true,
      () => false,
    );
  assert.deepEqual(
    [
      await may('bind', 'clusterroles/view'),
      await may('bind', 'clusterroles/cluster-admin'),
      await may('patch', 'clusterroles/admin'),
      await may('get', 'secrets'),
    ],
    [true, false, false, false],
  );
  await world.delete('Operand', 'least-a/one');
  await world.gone('ClusterRole', 'least-reader');
});

test('an exec credential plugin is told what to print', async (t) => {
  t.after(() => world.start());
  const token = await world.plane.tokenFor(SYSTEM, 'fitout-controller');
  const script = `const { apiVersion, kind, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    if (spec.cluster.server && !spec.interactive) console.log(JSON.stringify({ apiVersion, kind, status: { token: '${token}' } }))`;
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: process.execPath,
    args: ['--eval', script],
    provideClusterInfo: true,
  };
  await world.start({ kubeconfig: world.plane.writeKubeconfig('plugin', { exec }) });
  await world.install('plugin', { 'plugin-a/one': {} });
});
