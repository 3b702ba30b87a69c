// What `fitout diff` and `fitout pack` foretell, against what a real control plane then does.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { fitout } from '../hosts/hosts.js';
import { ControlPlane } from './harness/control-plane.js';
import { eventually } from './harness/processes.js';

let plane;
before(async () => (plane = await ControlPlane.borrow()));
after(() => plane?.stop());

const object = (apiVersion, kind, name, body) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'default' },
  ...body,
});
const pod = (container = {}, spec = {}) => ({ containers: [{ name: 'c', image: 'app:1', ...container }], ...spec });
const workload = (kind, name, podSpec, spec = {}, labels = { app: name }) =>
  object('apps/v1', kind, name, {
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec }, ...spec },
  });

function foretell(old, next) {
  const path = plane.file('old.json', JSON.stringify(old));
  return JSON.parse(fitout(['diff', path, '-', '-o', 'json'], JSON.stringify(next)).stdout);
}

test('a Deployment restarts exactly when it gets a new ReplicaSet', async () => {
  const variables = ['A', 'B'].map((name) => ({ name, value: '1' }));
  const memory = (memory) => pod({ resources: { limits: { memory } } });
  const cases = {
    image: [pod(), pod({ image: 'app:2' })],
    paused: [pod(), pod({ image: 'app:2' }), { paused: true }],
    scaled: [pod(), pod(), { replicas: 2 }],
    empty: [pod(), pod({ resources: {}, env: [] }, { securityContext: {}, nodeSelector: {}, volumes: [] })],
    context: [pod(), pod({ securityContext: {} })],
    defaulted: [pod(), pod({ imagePullPolicy: 'IfNotPresent' }, { dnsPolicy: 'ClusterFirst' })],
    respelled: [memory('1Gi'), memory('1024Mi')],
    notation: [memory('1Gi'), memory(2 ** 30)],
    reordered: [pod({ env: variables }), pod({ env: variables.toReversed() })],
  };
  for (const [name, [first, second, spec]] of Object.entries(cases)) {
    const sides = [workload('Deployment', name, first), workload('Deployment', name, second, spec)];
    for (const side of sides) {
      await plane.apply(side);
      await eventually(async () => {
        const { metadata, status } = await plane.get(`/apis/apps/v1/namespaces/default/deployments/${name}`);
        assert.equal(status.observedGeneration, metadata.generation);
      });
    }
    const { items } = await plane.get(`/apis/apps/v1/namespaces/default/replicasets?labelSelector=app%3D${name}`);
    assert.equal(foretell(...sides).restarts.length, items.length - 1, name);
  }
});

test('a quantity in another notation replaces the pods of a StatefulSet, and not those of a DaemonSet', async () => {
  for (const [kind, name, memory] of [
    ['StatefulSet', 'respelled', '1024Mi'],
    ['StatefulSet', 'notation', 2 ** 30],
    ['DaemonSet', 'notation', 2 ** 30],
  ]) {
    const labels = { app: `${kind}-${name}` };
    const sides = ['1Gi', memory].map((memory) =>
      workload(kind, name, pod({ resources: { limits: { memory } } }), {}, labels),
    );
    const revisions = new Set();
    for (const side of sides) {
      await plane.apply(side);
      const path = `/apis/apps/v1/namespaces/default/${kind.toLowerCase()}s/${name}`;
      // The generation does not count a notation, so change another field to see when its controller has caught up.
      await plane.call('PATCH', path, { spec: { minReadySeconds: sides.indexOf(side) + 1 } });
      await eventually(async () => {
        const { metadata, status } = await plane.get(path);
        assert.equal(status.observedGeneration, metadata.generation);
        revisions.add(status.updateRevision ?? metadata.annotations['deprecated.daemonset.template.generation']);
      });
    }
    assert.equal(foretell(...sides).restarts.length, revisions.size - 1, `${kind} ${name}`);
  }
});

test('a change is called immutable exactly when the server refuses it', async () => {
  const job = (name, container, spec, suspend = false) =>
    object('batch/v1', 'Job', name, {
      spec: { suspend, template: { spec: pod(container, { restartPolicy: 'Never', ...spec }) } },
    });
  const bare = (name, container) => object('v1', 'Pod', name, { spec: pod(container) });
  const settings = (name, immutable, a) => object('v1', 'ConfigMap', name, { immutable, data: { a } });
  const group = 'rbac.authorization.k8s.io';
  const binding = (name) =>
    object(`${group}/v1`, 'RoleBinding', 'b', { roleRef: { apiGroup: group, kind: 'Role', name } });
  for (const [old, next] of [
    [job('a'), job('a', { image: 'app:2' })],
    [job('b', {}, {}, true), job('b', { image: 'app:2' }, {}, true)],
    [job('c', {}, {}, true), job('c', {}, { nodeSelector: { a: 'b' } }, true)],
    [bare('a'), bare('a', { image: 'app:2' })],
    [bare('b'), bare('b', { args: ['a'] })],
    [settings('a', true, '1'), settings('a', true, '2')],
    [settings('b', false, '1'), settings('b', true, '2')],
    [binding('a'), binding('b')],
    [workload('DaemonSet', 'a', pod()), workload('DaemonSet', 'a', pod(), {}, { app: 'b' })],
    ['a', 'b'].map((serviceName) => workload('StatefulSet', 'a', pod(), { serviceName })),
  ]) {
    await eventually(() => plane.apply(old));
    const refusal = await plane.apply(next).then(
      () => '',
      (error) => error.message,
    );
    const isForetold = foretell(old, next).diagnostics.some(({ code }) => code === 'change-immutable');
    assert.equal(isForetold, refusal !== '', `${old.kind} ${old.metadata.name} ${refusal}`);
  }
});

test('pack compresses a Blueprint just when the server would not store it otherwise', async () => {
  await plane.apply(fitout(['crds']).stdout);
  const folder = plane.file('app');
  mkdirSync(folder);
  const spec = { allowedNamespaces: ['*'], components: [{ name: 'a', manifests: ['a.json'] }] };
  writeFileSync(
    `${folder}/blueprint.json`,
    JSON.stringify(object('fitout.dev/v1alpha1', 'Blueprint', 'big', { spec })),
  );
  const pack = (kib) => {
    const data = { a: '<'.repeat(100 << 10) + 'a'.repeat((kib - 600) << 10) };
    writeFileSync(`${folder}/a.json`, JSON.stringify(object('v1', 'ConfigMap', 'a', { data })));
    return fitout(['pack', folder]);
  };
  assert.match(pack(1520).stdout, /"compressedFiles":/);
  const largest = pack(1518).stdout;
  assert.doesNotMatch(largest, /compressedFiles/);
  await eventually(() => plane.apply(largest));
  await assert.rejects(plane.apply(largest.replace('aaaa', 'a'.repeat(20 << 10))), /too large/);
  await plane.apply(pack(4000).stdout);
});
