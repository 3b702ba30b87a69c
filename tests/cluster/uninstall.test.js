// Removing Fitout in each order, with its programs running and stopped, and installing it again.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { root } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';
import { installAdmission, Replicas } from './harness/admission.js';
import { LEASES, SYSTEM } from './harness/fitout.js';
import { collectionOf, KINDS, pathOf, workload } from './harness/objects.js';
import { MIRROR, Policies } from './harness/policies.js';
import { end, eventually } from './harness/processes.js';
import { StatefulApp } from './harness/stateful.js';
import { World } from './harness/world.js';

const STEPS = {
  deploy: ['-k', join(root, 'deploy')],
  admission: ['-k', join(root, 'deploy/admission')],
  'the CRDs': ['-f', join(root, 'deploy/base/crds.yaml')],
  'the namespace': ['namespace', SYSTEM],
};

/** Each of these ends the webhook. One that stops short is an uninstall that the user left unfinished. */
const ORDERS = [
  ['admission', 'deploy'],
  ['deploy', 'admission'],
  ['deploy'],
  ['the CRDs'],
  ['the namespace', 'the CRDs'],
];

const policies = new Policies();
after(() => policies.replicas?.stop());
const world = World.shared({
  controller: false,
  async prepare(plane) {
    await plane.apply(apps[1].definition);
    await installAdmission(plane);
  },
});
const apps = [new StatefulApp(world, 'plain', false), new StatefulApp(world, 'served', true)];
const trust = { sources: [{ inline: makeAuthority('Corp').certificate }], privateOnly: true };
policies.world = world;

const list = async (kind) => (await world.plane.get(collectionOf(kind)))?.items ?? [];
async function tenantsPods() {
  const pods = (await list('Pod')).filter(({ metadata }) => metadata.namespace !== SYSTEM);
  return pods.map(({ metadata, status }) => [metadata.uid, metadata.deletionTimestamp, status.phase]);
}
let pods;

async function startPrograms() {
  // Otherwise they would wait for the Leases of those that were killed.
  await world.plane.call('DELETE', LEASES);
  await world.start();
  policies.replicas = await Replicas.start(world.plane, 1);
}

async function killPrograms() {
  for (const program of [world.controller, ...policies.replicas.all]) await end(program.child);
  await policies.replicas.stop();
}

/** Every pod would restart if its configuration were taken for absent. */
async function configure() {
  for (const name of ['corp', ...apps.map((app) => app.name)]) await world.configure(name, MIRROR);
}

async function enforce() {
  await policies.put('corp', { trust, restart: true, failurePolicy: 'Fail' });
  await policies.status('corp', 'RolledOut');
  await eventually(async () => (await policies.admit('corp')).metadata.annotations !== undefined);
}

async function assertNothingIsLost() {
  for (const app of apps) await app.assertIntact([...app.server, ...app.optional, ...app.data]);
  assert.deepEqual(await tenantsPods(), pods);
  const [{ spec }] = await policies.pods('corp');
  assert.ok(await world.get('ConfigMap', `corp/${spec.volumes.find((it) => it.configMap).configMap.name}`));
}

before(async () => {
  await world.started;
  await configure();
  await startPrograms();
  for (const app of apps) await app.install();
  await policies.namespace('corp');
  await enforce();
  await world.put(workload('Deployment', 'corp/web'));
  await eventually(async () => (await world.get('Deployment', 'corp/web')).status.availableReplicas === 1);
  pods = await tenantsPods();
  await world.reset();
});

/** For a test that leaves less than a whole installation. */
async function startOver() {
  await killPrograms();
  await world.reset();
  await startPrograms();
  await enforce();
}

async function uninstallAndReinstall(order, isUp) {
  if (!isUp) await killPrograms();
  for (const step of order)
    await world.plane.kubectl(['delete', ...STEPS[step], '--ignore-not-found', '--timeout=120s']);

  await eventually(async () => {
    const configuration = await world.get('MutatingWebhookConfiguration', 'fitout-admission');
    assert.deepEqual(configuration?.webhooks, undefined);
    for (const kind of Object.keys(KINDS)) {
      const terminating = (await list(kind)).filter(({ metadata }) => metadata.deletionTimestamp);
      assert.deepEqual(terminating, []);
    }
  });
  await eventually(async () => (await policies.admit('corp')).metadata.annotations === undefined);
  await assertNothingIsLost();

  await killPrograms();
  await installAdmission(world.plane);
  await configure();
  await startPrograms();
  for (const app of apps) await app.apply();
  for (const app of apps) {
    const { inventory } = await app.ready();
    assert.equal(inventory.filter(({ uid }) => uid).length, [...app.server, ...app.optional, ...app.data].length);
  }
  await enforce();
  await policies.status('corp', 'RolledOut', ({ workloads }) => workloads.current === 1);
  await world.controller.idle();
  await assertNothingIsLost();
}

for (const order of ORDERS) {
  for (const isUp of [true, false]) {
    test(`deleting ${order.join(' and then ')}, with the programs ${isUp ? 'up' : 'down'}`, () =>
      uninstallAndReinstall(order, isUp));
  }
}

test('deleting only the namespace, whose configuration goes while the programs are up', async () => {
  // Kubernetes takes some seconds to start emptying a namespace, and may then delete the roles last.
  await world.delete('Namespace', SYSTEM);
  await world.plane.request('DELETE', pathOf('ConfigMap', `${SYSTEM}/plain-config`));
  await eventually(async () => (await world.get('Operand', apps[0].key)).status.conditions[0].status === 'False');
  await uninstallAndReinstall(['the namespace'], true);
});

test("during an outage, the manual's command lets pods start, and the leader undoes it on its return", async () => {
  const [, patch] = /kubectl patch mutatingwebhookconfiguration .* -p '(.*)'/.exec(
    readFileSync(join(root, 'docs/pod-policies.md'), 'utf8'),
  );
  await killPrograms();
  await world.plane.kubectl(['patch', 'mutatingwebhookconfiguration', 'fitout-admission', '--type=merge', '-p', patch]);
  assert.equal((await policies.admit('corp')).metadata.annotations, undefined);
  await startPrograms();
  await enforce();
});

test('with roles that do not cover the CRD, the leader still follows the policies', async (t) => {
  t.after(startOver);
  const { rules } = await world.get('ClusterRole', 'fitout-admission');
  await killPrograms();
  await world.patch('ClusterRole', 'fitout-admission', {
    rules: rules.filter(({ resources }) => !resources.includes('customresourcedefinitions')),
  });
  await startPrograms();
  await world.patch('PodPolicy', 'corp', { spec: { failurePolicy: 'Ignore' } });
  await eventually(
    async () =>
      (await world.get('MutatingWebhookConfiguration', 'fitout-admission')).webhooks[0].failurePolicy === 'Ignore',
  );
});

test('what has been taken back is managed: deleting the Operand deletes all but its data', async (t) => {
  t.after(startOver);
  await uninstallAndReinstall(['the CRDs'], false);
  const [app] = apps;
  await world.delete('Operand', app.key);
  for (const [kind, key] of [...app.server, ...app.optional]) await world.gone(kind, key);
  await app.assertIntact(app.data);
});
