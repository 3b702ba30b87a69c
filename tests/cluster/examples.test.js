// The examples and the overlays, installed as the manual says.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, test } from 'node:test';
import { load, loadAll } from 'js-yaml';
import { cli, root } from '../../scripts/lib/tools.js';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { blueprint, crd, operand, REMOTE, STARTER, withStatus } from './harness/objects.js';
import { eventually, run } from './harness/processes.js';
import { World } from './harness/world.js';

const OPENSHIFT = [
  crd('config.openshift.io', 'Infrastructure', 'Cluster'),
  crd('config.openshift.io', 'ClusterVersion', 'Cluster'),
  crd('config.openshift.io', 'ImageDigestMirrorSet', 'Cluster'),
  crd('operators.coreos.com', 'ClusterServiceVersion', 'Namespaced', 'v1alpha1'),
];

const world = World.shared({
  async prepare(plane) {
    await plane.apply(OPENSHIFT);
    await installFitout(plane, 'deploy/openshift');
  },
});

// The examples fix their names, and share namespaces.
beforeEach(() => world.reset());

const list = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const kubectlItems = async (args, items) => {
  const found = JSON.parse(await world.plane.kubectl([...args, '-o', 'json', '-f', '-'], { input: list(items) }));
  return found.items ?? [found];
};

const hasOperand = (name) =>
  !name.includes('.') && readdirSync(join(root, 'examples', name)).some((file) => file.startsWith('operand'));

const EXAMPLES = readdirSync(join(root, 'examples')).filter(hasOperand);

async function installExample(name) {
  const folder = join(root, 'examples', name);
  const files = readdirSync(folder).filter((file) => file.endsWith('.yaml') && file !== 'blueprint.yaml');
  const inputs = files.flatMap((file) => loadAll(readFileSync(join(folder, file), 'utf8')));
  const operands = inputs
    .filter(({ kind }) => kind === 'Operand')
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  for (const key of operands) await world.namespace(key.split('/')[0]);
  if (name === 'hosted-cluster')
    await world.plane.kubectl(['apply', '-f', join(root, 'deploy/examples/hosted-cluster-account.yaml')]);
  await world.plane.apply(inputs);
  await world.plane.apply(await run(cli(), ['pack', folder]));
  return { folder, operands, statuses: await Promise.all(operands.map((key) => world.ready(key))) };
}

for (const name of EXAMPLES) {
  test(`what is stored for ${name} is what \`fitout render\` prints`, async () => {
    const { folder, operands, statuses } = await installExample(name);
    const { items } = JSON.parse(await run(cli(), ['render', folder, '-o', 'json']));
    const id = ({ apiVersion, kind, metadata }) =>
      [/^(.*)\//.exec(apiVersion)?.[1], kind, metadata.namespace, metadata.name].join('/');
    assert.deepEqual(
      statuses.flatMap(({ inventory }) => inventory.map((entry) => entry.id)),
      items.map(id),
    );

    // Applied as the controller's own manager, the rendered objects would also remove any field that it had added.
    const applied = await kubectlItems(['apply', '--server-side', '--field-manager=fitout', '--dry-run=server'], items);
    const stored = await kubectlItems(['get'], items);
    const content = ({ metadata, ...fields }, extra) => {
      const marks = Object.entries({ ...metadata.labels, ...metadata.annotations }).filter(
        ([key]) => !extra.includes(key),
      );
      return { ...fields, status: undefined, marks: Object.fromEntries(marks) };
    };
    assert.deepEqual(
      stored.map((object) => content(object, ['fitout.dev/owner', 'fitout.dev/managed'])),
      applied.map((object) => content(object, [])),
    );
    assert.ok(stored.every(({ metadata }) => operands.includes(metadata.annotations['fitout.dev/owner'])));
  });
}

test('two HostedClusters with different capabilities are served side by side', async () => {
  const folder = join(root, 'examples/hosted-cluster');
  const hostVersion = { apiVersion: 'config.openshift.io/v1', kind: 'ClusterVersion', metadata: { name: 'version' } };
  const readHostVersion = () => world.plane.get('/apis/config.openshift.io/v1/clusterversions/version');
  await world.plane.apply(withStatus(crd('hypershift.openshift.io', 'HostedCluster', 'Namespaced', 'v1beta1')));
  await world.plane.established();
  await world.plane.apply({ ...hostVersion, spec: { clusterID: 'host' } });
  const before = await readHostVersion();
  await world.namespace('clusters');
  await world.plane.apply(readFileSync(join(folder, 'config.yaml'), 'utf8'));
  for (const command of ['rbac', 'pack']) await world.plane.apply(await run(cli(), [command, folder]));

  const id = (last) => `00000000-0000-4000-8000-00000000000${last}`;
  const specs = {
    east: { clusterID: id(1), capabilities: { disabled: ['Insights'] } },
    west: { clusterID: id(2), capabilities: { disabled: ['ImageRegistry'] } },
  };
  const found = {};
  for (const [name, spec] of Object.entries(specs)) {
    const metadata = { namespace: 'clusters', name };
    await world.plane.apply({ apiVersion: 'hypershift.openshift.io/v1beta1', kind: 'HostedCluster', metadata, spec });
    await eventually(async () => Boolean((await world.get('Operand', `clusters/${name}`))?.status));
  }
  for (const name of Object.keys(specs)) {
    const { inventory } = await world.ready(`clusters/${name}`);
    const data = async (suffix) => (await world.get('ConfigMap', `clusters/${name}-${suffix}`)).data;
    const { spec } = load((await data('cluster-version'))['cluster-version.yaml']);
    const config = load((await data('kube-apiserver-config'))['config.yaml']);
    assert.ok(inventory.every((entry) => entry.id.includes(`/clusters/${name}-`)));
    found[name] = [
      inventory.length,
      spec.clusterID,
      ['ImageRegistry', 'Insights'].filter((it) => spec.capabilities.additionalEnabledCapabilities.includes(it)),
      config.imagePolicyConfig.internalRegistryHostname,
      Boolean(await world.get('Deployment', `clusters/${name}-cluster-image-registry-operator`)),
    ];
  }
  assert.deepEqual(found, {
    east: [5, id(1), ['ImageRegistry'], 'image-registry.openshift-image-registry.svc:5000', true],
    west: [3, id(2), ['Insights'], '', false],
  });

  await world.plane.kubectl(['delete', 'hostedcluster', 'east', '--namespace=clusters']);
  await world.gone('Deployment', 'clusters/east-kube-apiserver');
  await world.ready('clusters/west');
  assert.ok(await world.get('Deployment', 'clusters/west-kube-apiserver'));
  assert.deepEqual(await readHostVersion(), before);
});

test("a change to OpenShift's objects is followed: the platform, a version and the mirror sets", async () => {
  await installExample('cloud-controller');
  await world.namespace('team-a');
  const cloud = 'openshift-cloud-controller-manager';
  const azure = {
    spec: { platformSpec: { type: 'Azure' } },
    status: { platform: 'Azure', platformStatus: { type: 'Azure' } },
  };
  await world.plane.call('PATCH', '/apis/config.openshift.io/v1/infrastructures/cluster', azure);
  await eventually(async () => assert.match(await world.image(`${cloud}/cloud-controller-manager`), /azure/));

  const csv = (namespace, version, labels) => ({
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { namespace, name: 'vendor', labels },
    spec: { version },
  });
  const fix = `registry.example/starter@sha256:${'a'.repeat(64)}`;
  await world.plane.apply([csv('default', '2.25.3'), csv('team-a', '2.25.3', { 'olm.copiedFrom': 'default' })]);
  await world.configure('olm', { 'image-overrides': `starter-2.25: ${fix}` });
  await world.install(
    'olm',
    { 'olm-a/one': {} },
    { version: undefined, versionFrom: { clusterServiceVersion: 'vendor' } },
  );
  assert.equal(await world.image('olm-a/one'), fix);

  await world.configure('olm', { 'image-overrides': `starter-2.25: ${fix}`, policy: 'disconnected: true' });
  await world.condition('olm-a/one', 'Stalled');
  const spec = { imageDigestMirrors: [{ source: 'registry.example', mirrors: ['mirror.example/copy'] }] };
  await world.plane.apply({
    apiVersion: 'config.openshift.io/v1',
    kind: 'ImageDigestMirrorSet',
    metadata: { name: 'all' },
    spec,
  });
  await world.ready('olm-a/one');

  await world.configure('olm', { 'image-overrides': `starter-2.25: ${fix}` });
  await world.plane.apply(csv('default', '2.26.0'));
  await world.runs('olm-a/one', STARTER);
});

test("without the overlay, OpenShift's objects are unreadable and not absent", async () => {
  await installExample('cloud-controller');
  await world.delete('ClusterRoleBinding', 'fitout-controller-openshift');
  await world.start();
  const writes = await world.watchWrites();
  assert.match(
    (await world.condition('openshift-cloud-controller-manager/cloud', 'Stalled', 'ObjectUnreadable')).message,
    /could not be read/,
  );
  assert.deepEqual(writes(), []);
  await world.plane.kubectl(['apply', '-f', join(root, 'deploy/openshift/rbac.yaml')]);
  await world.ready('openshift-cloud-controller-manager/cloud');
});

test('confined to one namespace, the controller still follows the system namespace', async () => {
  for (const name of EXAMPLES) await installExample(name);
  await world.controller.stop();
  for (const name of ['fitout-controller', 'fitout-applier']) await world.delete('ClusterRoleBinding', name);
  await installFitout(world.plane, 'deploy/single-namespace');
  assert.equal(await world.get('ClusterRoleBinding', 'fitout-controller'), undefined);
  const { args } = (await world.get('Deployment', `${SYSTEM}/fitout-controller`)).spec.template.spec.containers[0];
  const since = world.requests().length;
  await world.start({ args: args.filter((arg) => arg.startsWith('--watch-namespace')) });

  await world.put(
    blueprint('solo', { allowedNamespaces: ['*'] }),
    operand('team-a/solo', 'solo'),
    operand('team-b/solo', 'solo'),
  );
  await world.runs('team-a/solo', STARTER);
  await world.configure('solo', { 'image-overrides': `starter: ${REMOTE}` });
  await world.runs('team-a/solo', REMOTE);
  assert.equal((await world.get('Operand', 'team-b/solo')).status.conditions, undefined);
  const requests = world.requests().slice(since);
  assert.deepEqual(
    requests.filter(({ responseStatus }) => responseStatus.code === 403).map(({ requestURI }) => requestURI),
    [],
  );
  assert.equal((await world.controller.probe('/readyz')).status, 200);
});
