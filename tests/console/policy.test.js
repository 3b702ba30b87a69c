// The plugin's pages for a PodPolicy, for the workloads that it fits, and for an accepted resource.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Replicas } from '../cluster/harness/admission.js';
import { installFitout } from '../cluster/harness/fitout.js';
import { blueprint, crd, object, workload } from '../cluster/harness/objects.js';
import { MIRROR, Policies } from '../cluster/harness/policies.js';
import { eventually } from '../cluster/harness/processes.js';
import { inspect, openTab, replaceText } from '../support/pages.js';
import { card, go, main, open, restartsIn, review, save, tenant, world } from './stage.js';

const POLICY = '/k8s/cluster/fitout.dev~v1alpha1~PodPolicy/corp';
const policies = Object.assign(new Policies(), { world });

test('a PodPolicy shows its rollout, predicts an edit, and explains the workloads that it fits', async (t) => {
  const page = await open(t);
  await installFitout(world.plane, 'deploy/admission');
  const replicas = await Replicas.start(world.plane, 1);
  t.after(() => replicas.stop());
  await world.patch('Namespace', 'llama-a', { metadata: { labels: { policy: 'corp' } } });
  const api = workload('Deployment', 'llama-a/api');
  api.spec.template.spec.containers[0].image = 'registry.example/api:1';
  const db = workload('StatefulSet', 'llama-a/db');
  db.metadata.annotations = { 'fitout.dev/restart': 'true' };
  await world.put(api, db);
  await eventually(async () => (await policies.pods('llama-a')).length === 4);
  await world.configure('corp', { ...MIRROR, policy: 'rollout: {soak: 0s}' });
  await policies.put('corp', { restart: true });
  await policies.status('corp', 'RolledOut', ({ workloads }) => workloads.current === 2);

  await go(page, POLICY);
  assert.match(
    await card(page, 'Rollout'),
    /2 of 4 workloads are current.*Not restarted \(2\).*Operand llama-a\/chat controls it/,
  );
  await inspect(page, 'plugin-policy');

  const tab = '/k8s/ns/llama-a/apps~v1~StatefulSet/db/fitout';
  await go(page, tab);
  assert.match(
    await card(page, 'What a PodPolicy did to its pods'),
    /1 pod was fitted by .*corp .*mirror\.example\/starter:2\.25\.3 in place of registry\.example/,
  );
  assert.match(await main(page), /its pods are current.*Mirror · applied/);
  await inspect(page, 'plugin-fitted');
  assert.match(await main(await open(t, tab, { token: tenant() })), /fitted by .*corp .*mirror\.example/);

  await go(page, POLICY);
  await openTab(page, 'Configuration');
  await replaceText(page, 'registry.example/api: registry.example/broken:2');
  assert.deepEqual(await restartsIn(page), ['apps/Deployment/llama-a/api']);
  await inspect(page, 'plugin-policy-configuration');
  await review(page);
  await save(page);
  await page.getByRole('link', { name: 'Follow the rollout' }).click();
  await eventually(async () => assert.match(await card(page, 'Rollout'), /Restarting \(1\) Restarting \S* ?api/));
  await eventually(async () => (await policies.pods('llama-a')).length === 5);
  await world.failPods('llama-a', { waiting: { reason: 'ErrImagePull' } }, 'Pending');
  await page.getByText('The rollout has failed').waitFor();
  await inspect(page, 'plugin-policy-failed');
});

test('the tab on an accepted resource gives its images and values, with their reasons', async (t) => {
  const page = await open(t);
  const [group, kind] = ['llamastack.io', 'LlamaStackDistribution'];
  await world.plane.apply(crd(group, kind, 'Namespaced', 'v1alpha1'));
  const extra = [object('ConfigMap', '${fitout.name}-helper', { data: { image: 'registry.example/helper:1' } })];
  const served = blueprint('served', {
    extra,
    imageSearch: 'Everywhere',
    values: [{ name: 'twice', expression: '2 * 21' }],
    accepts: [{ group, kind, reconcile: true }],
  });
  await world.grantRoles(served);
  await world.put(served);
  await world.namespace('served-a');
  const resource = { apiVersion: `${group}/v1alpha1`, kind, metadata: { namespace: 'served-a', name: 'mine' } };
  await eventually(() => world.plane.apply(resource).then(() => true));
  await eventually(async () => Boolean((await world.get('Operand', 'served-a/mine'))?.status));
  await world.ready('served-a/mine');
  await go(page, `/k8s/ns/served-a/${group}~v1alpha1~${kind}/mine/fitout`);
  await page.getByText('2 * 21').waitFor();
  assert.match(
    await main(page),
    /Served by .*mine .*Ready.*mine-helper .*data\.image registry\.example\/helper:1.*twice 42/,
  );
  await inspect(page, 'plugin-accepted');
});
