// Uninstalling, upgrading, and installing across an air gap.
import assert from 'node:assert/strict';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { root, toolsDir } from '../../scripts/lib/tools.js';
import { VERSION } from '../../scripts/release/version.js';
import { installFitout, SYSTEM } from '../cluster/harness/fitout.js';
import { helm } from '../cluster/harness/helm.js';
import { object, workload } from '../cluster/harness/objects.js';
import { eventually } from '../cluster/harness/processes.js';
import * as commands from '../registry/commands.js';
import * as site from '../registry/site.js';
import { pushController } from './images.js';
import {
  install,
  installChart,
  mirror,
  mirrored,
  pods,
  policies,
  PULLED,
  pullSecret,
  registry,
  release,
  world,
} from './cluster.js';

/** The pods of these namespaces that run, by their UIDs. */
async function running(...namespaces) {
  const all = (await Promise.all(namespaces.map(pods))).flat();
  return all
    .filter((it) => it.status.phase === 'Running' && !it.metadata.deletionTimestamp)
    .map((it) => it.metadata.uid);
}

/** Installs an Operand, and a workload that a PodPolicy fits. Gives their namespaces. */
async function installBoth(name) {
  await install(name, [`${name}-a`], 'Deployment');
  await policies.enforce(`${name}-b`, { restart: true }, mirror());
  await world.put(pullSecret(`${name}-b`), workload('Deployment', `${name}-b/web`, { containers: [PULLED] }));
  await world.podsRun(`${name}-b/web`, mirrored('2.25.3'));
  return [`${name}-a`, `${name}-b`];
}

async function uninstallChart() {
  await helm(world.plane, 'uninstall', 'fitout', '-n', SYSTEM, '--wait');
  await eventually(async () => assert.deepEqual(await pods(SYSTEM), []));
}

const deleteCrds = () => world.plane.kubectl(['delete', 'crds', '-l', 'app.kubernetes.io/part-of=fitout']);

// Each test begins where the one before has ended.
test('uninstalling the chart leaves the workloads and the resources, and no webhook', async () => {
  const namespaces = await installBoth('stay');
  const before = await running(...namespaces);
  await uninstallChart();
  assert.deepEqual(await running(...namespaces), before);
  assert.ok((await world.get('Operand', 'stay-a/one')) && (await world.get('PodPolicy', 'stay-b')));
  const left = ['get', 'mutatingwebhookconfigurations,clusterroles,clusterrolebindings,serviceaccounts,services'];
  assert.doesNotMatch(await world.plane.kubectl([...left, '-n', SYSTEM, '-o', 'name']), /fitout/);
  await deleteCrds();
  assert.deepEqual(await running(...namespaces), before);
});

test("the chart takes over from fd04ce7's manifests and programs, and restarts no workload", async () => {
  const tree = join(toolsDir, 'fd04ce7');
  await pushController(tree, registry.host, 'earlier');
  const spec = { replicas: 1, template: { spec: { imagePullSecrets: [{ name: 'pull' }] } } };
  const patches = ['controller', 'admission'].map((it) => object('Deployment', `${SYSTEM}/fitout-${it}`, { spec }));
  const kustomization = {
    resources: ['deploy', 'deploy/admission'].map((folder) => relative(join(site.home, 'overlay'), join(tree, folder))),
    images: [{ name: 'localhost/fitout-controller', newName: `${registry.host}/fitout-controller`, newTag: 'earlier' }],
    patches: patches.map((patch) => ({ patch: JSON.stringify(patch) })),
  };
  await installFitout(world.plane, dirname(site.write('overlay/kustomization.yaml', JSON.stringify(kustomization))));
  await world.plane.kubectl([
    'wait',
    'deployments',
    '--all',
    '-n',
    SYSTEM,
    '--for=condition=Available',
    '--timeout=300s',
  ]);
  const namespaces = await installBoth('old');
  const before = await running(...namespaces);

  await installChart('--take-ownership', '--force-conflicts');
  // Only this release gives a Blueprint a status, and probes the webhook.
  await eventually(async () => assert.equal((await world.get('Blueprint', 'old')).status.rollout?.state, 'Complete'));
  await policies.enforce('newer', {}, mirror());
  await policies.status('old-b', 'RolledOut');
  await sleep(15_000);
  assert.deepEqual([before.length, await running(...namespaces)], [2, before]);
  await uninstallChart();
  await deleteCrds();
});

test('Fitout itself crosses an air gap, and fits a pod there', async () => {
  const outside = await site.Registry.start('outside-fitout');
  await pushController(root, outside.host, VERSION);
  const access = `--registry-ca ca.crt --authfile ${site.writeAuthFile('own.json', [outside.host, registry.host])}`;
  const manifests = join(release(outside.host), 'install.yaml');
  commands.assertSucceeds(await commands.fitout(`save ${manifests} --archive fitout.tar ${access}`));
  outside.stop();
  const load = `load fitout.tar --mirror *=${registry.host}/gap --pull-secret pull ${access}`;
  await world.plane.apply(commands.assertSucceeds(await commands.fitout(load)));
  await world.plane.established();
  await installBoth('gap');
});
