// `versionFrom`, with ClusterServiceVersions written as OLM writes them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandLine } from './harness/command-line.js';
import { installFitout } from './harness/fitout.js';
import { crd, object, REMOTE, STARTER, withStatus } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const GROUP = 'operators.coreos.com';
const FIXED = 'registry.example/starter:fixed';

const world = World.shared({
  async prepare(plane) {
    await plane.apply(withStatus(crd(GROUP, 'ClusterServiceVersion', 'Namespaced', 'v1alpha1')));
    await installFitout(plane, 'deploy/openshift');
  },
});
const { account, fails, kubeconfig, result } = commandLine(world);

function csvPath(key) {
  const [namespace, name] = key.split('/');
  return `/apis/${GROUP}/v1alpha1/namespaces/${namespace}/clusterserviceversions/${name}`;
}

const setPhase = (key, phase) => world.plane.call('PATCH', `${csvPath(key)}/status`, { status: { phase } });

async function putCsv(key, spec, phase, more) {
  const [namespace, name] = key.split('/');
  await world.namespace(namespace);
  const metadata = { namespace, name, ...more };
  await world.plane.apply({ apiVersion: `${GROUP}/v1alpha1`, kind: 'ClusterServiceVersion', metadata, spec });
  await setPhase(key, phase);
}

/** The fallback is 2.25.3, and the hot-fix is for 1.4. */
async function install(name, from = name) {
  await world.configure(name, { 'image-overrides': `starter-1.4: ${FIXED}`, policy: 'rollout: {soak: 0s}' });
  await world.install(name, { [`${name}-a/one`]: {} }, { versionFrom: { clusterServiceVersion: from } });
  return `${name}-a/one`;
}

const hasVersion = (key, version, image) =>
  eventually(async () => assert.equal((await world.runs(key, image)).version, version));

async function planned(key, config) {
  const [{ version, images }] = (await result(['explain', '--operand', key], config)).operands;
  return [version, images[0].to];
}

test('a hot-fix holds through an upgrade, and the fallback is used once the package has gone', async () => {
  const [old, next] = ['operators/up.v1.4.0', 'operators/up.v1.5.0'];
  await putCsv(old, { version: '1.4.0' }, 'Succeeded');
  const key = await install('up');
  await putCsv(next, { version: '1.5.0', replaces: 'up.v1.4.0' }, 'Pending');
  await setPhase(old, 'Replacing');
  await setPhase(next, 'Failed');
  assert.deepEqual(await planned(key), ['1.4.0', FIXED]);
  await world.controller.idle();
  await hasVersion(key, '1.4.0', FIXED);
  assert.equal(await world.rollouts(key), 1);

  await setPhase(next, 'Succeeded');
  await hasVersion(key, '1.5.0', STARTER);
  for (const gone of [old, next]) await world.plane.call('DELETE', csvPath(gone));
  await hasVersion(key, '2.25.3', STARTER);
});

test('an unknown version blocks a scoped hot-fix, and not another', async () => {
  await putCsv('operators/twice.v1.4.0', { version: '1.4.0' }, 'Succeeded');
  const key = await install('twice');
  await putCsv('elsewhere/twice.v3.0.0', { version: '3.0.0' }, 'Succeeded');
  assert.doesNotMatch((await world.condition(key, 'Stalled', 'VersionUnknown')).message, /elsewhere/);
  assert.equal(await world.image(key), FIXED);
  await world.configure('twice', { 'image-overrides': `starter: ${REMOTE}` });
  await hasVersion(key, undefined, REMOTE);
});

test('a package whose label OLM has cut is found', async () => {
  const name = 'widget-observability-platform-operator-for-every-kind-of-the-widgets';
  const labels = { [`${GROUP}/${name.slice(0, 63)}`]: '' };
  await putCsv('operators/wop.v1.4.0', { version: '1.4.0' }, 'Succeeded', { labels });
  const key = await install('cut', name);
  await hasVersion(key, '1.4.0', FIXED);
  assert.deepEqual(await planned(key), ['1.4.0', FIXED]);
});

test("whoever is confined to a namespace follows OLM's copy there", async (t) => {
  // A copy has the original's annotations, and not the package's label.
  const properties = JSON.stringify({ properties: [{ type: 'olm.package', value: { packageName: 'near' } }] });
  const annotations = { 'operatorframework.io/properties': properties };
  const copy = { labels: { 'olm.copiedFrom': 'operators' }, annotations };
  await putCsv('operators/nr.v1.4.0', { version: '1.4.0' }, 'Succeeded', { annotations });
  await putCsv('near-a/nr.v1.4.0', { version: '1.4.0' }, 'Succeeded', copy);
  await putCsv('near-b/nr.v9.0.0', { version: '9.0.0' }, 'Succeeded', copy);
  t.after(() => world.start());
  await world.start({ args: ['--watch-namespace=near-a'] });
  const key = await install('near');
  await hasVersion(key, '1.4.0', FIXED);

  const reading = (name, apiGroups) =>
    object('ClusterRole', name, { rules: [{ apiGroups, resources: ['*'], verbs: ['get', 'list'] }] });
  await world.put(reading('all-but-olm', ['', 'fitout.dev']), reading('olm', [GROUP, 'fitout.dev']));
  const token = await account('near-a/reader', 'all-but-olm', 'ClusterRoleBinding');
  const config = kubeconfig({ token }, { context: { namespace: 'near-a' } });
  await fails(['explain', '--operand', key], /object-unreadable/, config);
  await account('near-a/reader', 'olm');
  await eventually(async () => assert.deepEqual(await planned(key, config), ['1.4.0', FIXED]));

  await putCsv('near-a/nr.v1.5.0', { version: '1.5.0', replaces: 'nr.v1.4.0' }, 'Succeeded', copy);
  await hasVersion(key, '1.5.0', STARTER);
});
