// A Blueprint in place of an operator: resources of another kind, and the port of the Llama Stack operator.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { loadAll } from 'js-yaml';
import { corpus } from '../../scripts/lib/tools.js';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { blueprint, crd, object, operand, withStatus, workload } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();

async function serve(definition) {
  await world.plane.apply(definition);
  await world.plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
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
  await world.put(blueprint('forged', { accepts: [{ group: 'forged.example', kind: 'App', reconcile: true }] }));
  const forged = [{ ...ownerReferences[0], apiVersion: 'forged.example/v1', kind: 'App' }];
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

describe('the port of the Llama Stack operator', { skip: !corpus && 'needs FITOUT_CORPUS' }, () => {
  const PORT = 'examples/llama-stack-operator';
  const OPERATOR_NAMESPACE = 'llama-stack-k8s-operator-system';
  const folder = join(corpus ?? '', 'llama-stack-recorded');
  const names = corpus ? readdirSync(folder).filter((name) => /^\d/.test(name) && name !== '12-combined') : [];
  const cases = names.map((name) => {
    const read = (file) => readFileSync(join(folder, name, file), 'utf8');
    const inputs = loadAll(read('input.yaml')).filter(Boolean);
    const resource = inputs.find(({ kind }) => kind === 'LlamaStackDistribution');
    const path = `/apis/llamastack.io/v1alpha1/namespaces/${resource.metadata.namespace}/llamastackdistributions/${resource.metadata.name}`;
    const key = `${resource.metadata.namespace}/${resource.metadata.name}`;
    return {
      name,
      inputs,
      resource,
      path,
      key,
      objects: JSON.parse(read('objects.json')),
      status: JSON.parse(read('status.json')),
    };
  });
  const input = (items) => ({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const kubectlItems = async (args, items) => {
    const printed = await world.plane.kubectl([...args, '-o', 'json', '-f', '-'], input(items));
    // `create` prints one object after another, and `get` a list.
    return printed.split(/^(?=\{)/m).flatMap((text) => JSON.parse(text).items ?? JSON.parse(text));
  };
  const render = (name) => [
    'render',
    PORT,
    '--with',
    join(folder, name, 'input.yaml'),
    '--system-namespace',
    OPERATOR_NAMESPACE,
  ];

  /** Leaves out what differs on purpose, and what the server makes up. */
  function essence({ apiVersion, kind, metadata: { name, labels = {} }, spec, data }) {
    const copy = structuredClone({ apiVersion, kind, name, labels, spec, data });
    delete copy.labels['fitout.dev/managed'];
    for (const key of ['clusterIP', 'clusterIPs']) delete copy.spec?.[key];
    if (copy.data) copy.data = copy.data['ca-bundle.crt'].match(/-----BEGIN[^]+?END CERTIFICATE-----/g).sort();
    const template = copy.spec?.template;
    const own = Object.keys(template?.metadata.annotations ?? {}).filter(
      (key) => !/^(fitout\.dev|configmap\.hash)\//.test(key),
    );
    if (template) template.metadata.annotations = own;
    const command = template?.spec.containers[0].command;
    if (command?.[0] === '/bin/sh') command.pop();
    return copy;
  }
  const essences = (objects) => objects.map(essence).sort((a, b) => a.kind.localeCompare(b.kind));
  const template = async (key) => (await world.get('Deployment', key)).spec.template;
  const templates = new Map();

  before(async () => {
    await world.controller.stop();
    await serve(readFileSync(join(folder, 'crd.yaml'), 'utf8'));
    for (const { resource } of cases) await world.namespace(resource.metadata.namespace);
    await world.plane.kubectl(['create', 'serviceaccount', 'my-account', '--namespace=case-09']);
  });

  test('renders what the operator made', async () => {
    for (const { name, objects } of cases) {
      const { stdout, stderr } = fitout([...render(name), '-o', 'json']);
      assert.doesNotMatch(stderr, /^(error|warning)/m, name);
      const stored = await kubectlItems(['create', '--dry-run=server'], JSON.parse(stdout).items);
      assert.deepEqual(essences(stored), essences(objects), name);
    }
  });

  /** The cases of one call were recorded with the same configuration. */
  async function takeOver(cases) {
    await world.controller.stop();
    const foretold = [];
    for (const { name, inputs, path, key, objects } of cases) {
      for (const { metadata } of inputs) if (metadata.namespace === OPERATOR_NAMESPACE) metadata.namespace = SYSTEM;
      await world.plane.apply(inputs);
      const { uid } = (await world.plane.get(path)).metadata;
      for (const { metadata } of objects) metadata.ownerReferences[0].uid = uid;
      await world.plane.kubectl(['create', '--field-manager=manager', '-f', '-'], input(objects));
      templates.set(key, await template(key));
      const recorded = world.plane.file('old.json', input(objects).input);
      const rendered = world.plane.file('new.yaml', fitout(render(name)).stdout);
      // Both sides are plain manifests, which the Blueprint's configuration is not meant for.
      const own = inputs.filter(({ metadata }) => metadata.namespace !== SYSTEM);
      const context = ['--with', world.plane.file('context.json', input(own).input)];
      const diff = JSON.parse(fitout(['diff', recorded, rendered, ...context, '-o', 'json']).stdout);
      assert.ok(diff.ok, JSON.stringify(diff.diagnostics));
      if (diff.restarts.length > 0) foretold.push(name);
    }
    await world.plane.apply(fitout(['rbac', PORT]).stdout + '---\n' + fitout(['pack', PORT]).stdout);
    await world.start();
    const summary = ({ phase, availableReplicas, serviceURL, routeURL, distributionConfig, conditions = [] } = {}) => ({
      phase,
      availableReplicas,
      serviceURL,
      routeURL,
      active: distributionConfig?.activeDistribution,
      conditions: conditions
        .filter(({ type }) => type !== 'HealthCheck')
        .map(({ type, status, reason }) => [type, status, reason]),
    });
    const restarted = [];
    for (const { name, path, key, status, objects } of cases.filter(({ name }) => name !== '10-autoscaling')) {
      await eventually(async () => {
        const { rollout, conditions } = (await world.get('Operand', key))?.status ?? {};
        assert.ok(rollout?.complete, `${name}: ${conditions?.[0].message}`);
      });
      await eventually(async () =>
        assert.deepEqual(summary((await world.plane.get(path)).status), summary(status), name),
      );
      assert.deepEqual(essences(await kubectlItems(['get'], objects)), essences(objects), name);
      if (JSON.stringify(await template(key)) !== JSON.stringify(templates.get(key))) restarted.push(name);
    }
    const expected = cases
      .filter(({ resource: { spec } }) => spec.server.userConfig ?? spec.server.tlsConfig)
      .map(({ name }) => name);
    assert.deepEqual([restarted, foretold], [expected, expected]);
  }

  test('takes over, restarts only what `diff` foretold, and reports as the operator did', async () => {
    const hasOverride = ({ inputs }) => inputs.some(({ data }) => data?.['image-overrides']);
    await takeOver(cases.filter((one) => !hasOverride(one)));
    await takeOver(cases.filter(hasOverride));
  });

  test('an edit reaches exactly the resources that it concerns', async () => {
    const generations = async () =>
      Promise.all(cases.map(async ({ key }) => (await world.get('Deployment', key)).metadata.generation));
    async function changedBy(key, data) {
      const earlier = await generations();
      await world.patch('ConfigMap', key, { data });
      await eventually(async () => assert.notDeepEqual(await generations(), earlier));
      await world.controller.idle();
      return (await generations()).flatMap((now, index) => (now === earlier[index] ? [] : [cases[index].name]));
    }
    const config = `${SYSTEM}/llama-stack-operator-config`;
    assert.deepEqual(await changedBy(config, { 'image-overrides': 'remote-vllm: registry.example/vllm:2' }), [
      '02-image-override',
    ]);
    assert.deepEqual(await changedBy('case-07/run-config', { extra: '1' }), ['07-user-config-workers']);
    assert.deepEqual(await changedBy('case-08/corp-ca', { 'next.crt': makeAuthority('Next').certificate }), [
      '08-ca-bundle',
    ]);
    const earlier = await generations();
    await world.patch('ConfigMap', config, { data: { featureFlags: null, policy: 'rollout: {soak: 0s}' } });
    for (const { key } of cases) await world.gone('NetworkPolicy', `${key}-network-policy`);
    assert.deepEqual(await generations(), earlier);
  });
});
