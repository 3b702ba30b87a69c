// The port of the Llama Stack operator, against what the real operator was recorded to make.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'node:test';
import { loadAll } from 'js-yaml';
import { corpus } from '../../scripts/lib/tools.js';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { eventually } from './harness/processes.js';
import { story } from './harness/story.js';
import { World } from './harness/world.js';

describe('the port of the Llama Stack operator', { skip: !corpus && 'needs FITOUT_CORPUS' }, () => {
  const world = World.shared({ controller: false });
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

  const step = story(async () => {
    await world.reset();
    await world.plane.apply(readFileSync(join(folder, 'crd.yaml'), 'utf8'));
    await world.plane.established();
    for (const { resource } of cases) await world.namespace(resource.metadata.namespace);
    await world.plane.kubectl(['create', 'serviceaccount', 'my-account', '--namespace=case-09']);
  });

  step('renders what the operator made', async () => {
    for (const { name, objects } of cases) {
      const { stdout, stderr } = fitout([...render(name), '-o', 'json']);
      assert.doesNotMatch(stderr, /^(error|warning)/m, name);
      const stored = await kubectlItems(['create', '--dry-run=server'], JSON.parse(stdout).items);
      assert.deepEqual(essences(stored), essences(objects), name);
    }
  });

  /** The cases of one call were recorded with the same configuration. */
  async function takeOver(cases) {
    await world.controller?.stop();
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

  step('takes over, restarts only what `diff` foretold, and reports as the operator did', async () => {
    const hasOverride = ({ inputs }) => inputs.some(({ data }) => data?.['image-overrides']);
    await takeOver(cases.filter((one) => !hasOverride(one)));
    await takeOver(cases.filter(hasOverride));
  });

  step('an edit reaches exactly the resources that it concerns', async () => {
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
    // The last cases have turned the feature flag on, and that change may still be on its way.
    await world.patch('ConfigMap', config, { data: { policy: 'rollout: {soak: 0s}' } });
    const isManaged = ({ metadata }) => Boolean(metadata.labels?.['fitout.dev/managed']);
    for (const { key } of cases)
      await eventually(async () => isManaged(await world.get('NetworkPolicy', `${key}-network-policy`)));
    assert.deepEqual(await changedBy(config, { 'image-overrides': 'remote-vllm: registry.example/vllm:2' }), [
      '02-image-override',
    ]);
    assert.deepEqual(await changedBy('case-07/run-config', { extra: '1' }), ['07-user-config-workers']);
    assert.deepEqual(await changedBy('case-08/corp-ca', { 'next.crt': makeAuthority('Next').certificate }), [
      '08-ca-bundle',
    ]);
    const earlier = await generations();
    await world.patch('ConfigMap', config, { data: { featureFlags: null } });
    for (const { key } of cases) await world.gone('NetworkPolicy', `${key}-network-policy`);
    assert.deepEqual(await generations(), earlier);
  });
});
