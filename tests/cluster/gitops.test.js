// What Argo CD, Flux and Prometheus make of the statuses and metrics of the real programs, and what a sync finds changed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { argoHealth, fluxHealth, installFluxHealth } from '../integrations/health.js';
import { assertFiring, RULES } from '../integrations/promtool.js';
import { keyOf, records } from '../released/records.js';
import { makeAuthority } from '../support/authority.js';
import { installAdmission } from './harness/admission.js';
import { blueprint, configMap, imageOf, object, operand, pathOf, STARTER, workload } from './harness/objects.js';
import { closedWindow, FIXED, paced } from './harness/pacing.js';
import { MIRROR, Policies, trusting } from './harness/policies.js';
import { eventually } from './harness/processes.js';

const policies = Policies.shared(1, [], async (plane) => {
  await installAdmission(plane);
  await installFluxHealth(plane);
});
const { world } = policies;

const MIRRORED = STARTER.replace('registry', 'mirror');
const CRASHES = `${STARTER}-short-lived`;
const FLUX = { Healthy: 'Current', Progressing: 'InProgress', Suspended: 'InProgress', Degraded: 'Failed' };

/** `expected` is Argo CD's word. Gives its message. */
async function assertHealth(resource, expected) {
  const { status, message } = argoHealth(resource);
  const found = [status, await fluxHealth(world.plane, resource)];
  assert.deepEqual(found, [expected, FLUX[expected]], `${found}: ${JSON.stringify(resource.status)}`);
  return message;
}

/** Waits for a reason, or for a state of a Blueprint's rollout, and then judges the resource once. */
async function assertHealthAt(kind, key, state, expected) {
  const resource = await eventually(async () => {
    const { metadata, status, ...rest } = await world.get(kind, key);
    assert.equal(status.observedGeneration, metadata.generation);
    assert.ok([status.conditions[0].reason, status.rollout?.state].includes(state), JSON.stringify(status));
    return { metadata, status, ...rest };
  });
  assert.match(await assertHealth(resource, expected), new RegExp(`^${state}: .`));
}

/** What a program serves now, as if it had for an hour. promtool's clock starts at 0. */
async function scrape(program, job) {
  const target = `namespace="fitout-system",job="${job}"`;
  const samples = Object.entries({ up: 1, ...(await program.metrics()) }).filter(([name]) =>
    /^(up$|fitout_)/.test(name),
  );
  return Object.fromEntries(
    samples.map(([series, value]) => {
      const [name, labels] = series.split(/[{}]/);
      const shifted = name.endsWith('_timestamp_seconds') ? value - Math.floor(Date.now() / 1000) : value;
      return [`${name}{${[target, labels].filter(Boolean).join()}}`, `${shifted}x62`];
    }),
  );
}

/** Also checks that each metric of this program that a rule uses is served, with the labels that the rule selects. */
async function assertAlerts(program, job, expected) {
  const series = await scrape(program, job);
  const used = RULES.flatMap(({ expr }) => [...expr.matchAll(/(fitout_\w+)(?:{(.*?)})?/g)]);
  for (const [whole, name, labels = ''] of used) {
    const isOwn = name === 'fitout_leader' || name.startsWith('fitout_policy_') === (job === 'fitout-admission');
    const isServed = Object.keys(series).some((it) => it.startsWith(`${name}{`) && it.includes(labels));
    assert.ok(isServed || !isOwn, `${job} does not serve ${whole}`);
  }
  assertFiring(series, { 61: expected });
}

/** Each test has the cluster to itself, as the alerts are of all that is in it. */
function alone(name, play) {
  test(name, async (t) => {
    await policies.reset();
    t.after(() => world.controller?.stop());
    await play(t);
  });
}

test('the statuses that earlier releases stored are judged too', async () => {
  const stored = records
    .flatMap(({ objects }) => objects)
    .filter(({ kind }) => ['Operand', 'PodPolicy'].includes(kind));
  const unfinished = { 'wave-a/one': 'Progressing', 'wave-b/one': 'Suspended', canary: 'Progressing' };
  assert.ok(Object.keys(unfinished).every((key) => stored.map(keyOf).includes(key)));
  for (const resource of stored) await assertHealth(resource, unfinished[keyOf(resource)] ?? 'Healthy');
});

alone('what no program has seen yet is in progress, also if it was ready or stalled before the edit', async () => {
  await policies.replicas.stop();
  await world.namespace('new-a');
  await world.put(blueprint('new'), operand('new-a/one', 'new'), operand('new-a/lost', 'absent'));
  await policies.put('new');
  const keys = { Blueprint: 'new', Operand: 'new-a/one', PodPolicy: 'new' };
  for (const [kind, key] of Object.entries(keys)) await assertHealth(await world.get(kind, key), 'Progressing');

  await world.start();
  await assertHealthAt('Operand', 'new-a/one', 'RolledOut', 'Healthy');
  await assertHealthAt('Operand', 'new-a/lost', 'BlueprintMissing', 'Degraded');
  await world.controller.stop();
  for (const key of ['new-a/one', 'new-a/lost'])
    await assertHealth(await world.patch('Operand', key, { spec: { parameters: { replicas: 2 } } }), 'Progressing');
});

alone('a Blueprint and its Operands, from a rollout to a bad change', async () => {
  await world.start();
  await world.put(blueprint('app', { values: [{ name: 'a', expression: 'nam' }] }));
  await assertHealthAt('Blueprint', 'app', 'ExpressionInvalid', 'Degraded');

  world.slowNamespaces.add('app-');
  await world.namespace('app-a');
  await world.put(configMap('app-a/platform-ca', { 'ca.crt': makeAuthority('Old', 10).certificate }));
  await world.put(blueprint('app'), operand('app-a/one', 'app'));
  const both = async (...expected) => {
    await assertHealthAt('Operand', 'app-a/one', ...expected[0]);
    await assertHealthAt('Blueprint', 'app', ...expected[1]);
  };
  await both(['RollingOut', 'Progressing'], ['Progressing', 'Progressing']);
  world.slowNamespaces.clear();
  await both(['RolledOut', 'Healthy'], ['Complete', 'Healthy']);
  await assertAlerts(world.controller, 'fitout-controller', ['FitoutCAExpiring']);

  await world.put(operand('app-a/typo', 'app', { parameters: { replica: 2 } }));
  await assertHealthAt('Blueprint', 'app', 'Stalled', 'Healthy');
  await assertHealth(await world.get('Operand', 'app-a/typo'), 'Degraded');
  await assertAlerts(world.controller, 'fitout-controller', ['FitoutCAExpiring', 'FitoutOperandsStalled app']);
  await world.delete('Operand', 'app-a/typo');

  await world.configure('app', paced(FIXED, { paused: true }));
  await both(['Paused', 'Suspended'], ['Waiting', 'Suspended']);
  await world.configure('app', paced(FIXED, { windows: [closedWindow()] }));
  await both(['Waiting', 'Suspended'], ['Waiting', 'Suspended']);
  await world.configure('app', paced(CRASHES, { soak: '10m' }));
  await assertHealthAt('Blueprint', 'app', 'Stopped', 'Degraded');
  await assertAlerts(world.controller, 'fitout-controller', ['FitoutCAExpiring', 'FitoutRolloutStopped app']);
});

alone('a PodPolicy, from an audit to a webhook that is not reached', async () => {
  const alerts = async (...expected) =>
    assertAlerts(await policies.replicas.leader(), 'fitout-admission', ['FitoutCAExpiring corp', ...expected]);
  const trust = trusting(makeAuthority('Old', 10));
  await policies.populate('corp', [workload('Deployment', 'corp/web', {}, { replicas: 1 })]);
  await policies.put('corp', { mode: 'Audit', trust });
  await assertHealthAt('PodPolicy', 'corp', 'Audited', 'Healthy');
  await policies.put('corp', { trust });
  await assertHealthAt('PodPolicy', 'corp', 'RolledOut', 'Healthy');
  await alerts('FitoutUnfittedPods corp');

  await world.configure('corp', paced(FIXED, { paused: true }));
  await policies.put('corp', { trust, restart: true });
  await assertHealthAt('PodPolicy', 'corp', 'Paused', 'Suspended');
  world.slowNamespaces.add('corp');
  await world.configure('corp', paced(FIXED));
  await assertHealthAt('PodPolicy', 'corp', 'RollingOut', 'Progressing');
  world.slowNamespaces.clear();
  await assertHealthAt('PodPolicy', 'corp', 'RolledOut', 'Healthy');
  await alerts();

  await world.configure('corp', { 'image-mirror': 'a: b' });
  await assertHealthAt('PodPolicy', 'corp', 'ConfigKeyUnknown', 'Degraded');
  await alerts('FitoutPolicyStalled corp');
  await world.configure('corp', paced(CRASHES, { soak: '10m' }));
  await assertHealthAt('PodPolicy', 'corp', 'RolloutFailed', 'Degraded');
  await alerts('FitoutRolloutStopped corp');

  await policies.revise('corp', () => world.configure('corp', paced(FIXED)));
  policies.replicas.setWalledOff(true);
  await assertHealthAt('PodPolicy', 'corp', 'WebhookUnreachable', 'Degraded');
  await alerts('FitoutWebhookUnreachable');
});

/** A forced server-side apply, as Flux makes it. */
function sync(manifest, query = '') {
  const path = `${pathOf(manifest.kind, keyOf(manifest))}?fieldManager=kustomize-controller&force=true${query}`;
  return world.plane.call('PATCH', path, manifest, { headers: { 'content-type': 'application/apply-patch+yaml' } });
}

/** Flux finds drift by comparing a dry run with what is stored. */
async function assertNoDrift(manifest) {
  const compared = ({ metadata: { labels, annotations }, spec }) => ({ labels, annotations, spec });
  const live = await world.get(manifest.kind, keyOf(manifest));
  assert.deepEqual(compared(await sync(manifest, '&dryRun=All')), compared(live));
}

alone('a paced restart and a fitted pod are no drift, and the next sync does not undo them', async () => {
  await policies.namespace('git');
  const workloads = ['Deployment', 'StatefulSet'].map((kind) =>
    workload(kind, `git/${kind.toLowerCase()}`, {}, { replicas: 2 }),
  );
  for (const manifest of workloads) await sync(manifest);
  for (const manifest of workloads) await world.podsRun(keyOf(manifest), STARTER, 2);
  const settings = { ...MIRROR, ...paced(), proxy: 'httpsProxy: http://proxy.example:3128' };
  await policies.enforce('git', { restart: true, trust: trusting(makeAuthority('Corp')) }, settings);

  for (const manifest of workloads) {
    await world.podsRun(keyOf(manifest), MIRRORED, 2);
    const { metadata, spec } = await world.get(manifest.kind, keyOf(manifest));
    assert.deepEqual(Object.keys(spec.template.metadata.annotations), ['fitout.dev/rollout-revision']);
    assert.ok(metadata.managedFields.some(({ manager }) => manager === 'fitout-admission'));
    await assertNoDrift(manifest);
    assert.equal((await sync(manifest)).metadata.generation, metadata.generation);
  }

  const pod = object('Pod', 'git/bare', { spec: { containers: [{ name: 'app', image: STARTER }] } });
  assert.equal(imageOf(await sync(pod)), MIRRORED);
  await assertNoDrift(pod);
});

alone('the webhook has no owner once Argo CD manages it, as Argo CD would never delete it', async () => {
  const [kind, name] = ['MutatingWebhookConfiguration', 'fitout-admission'];
  const owners = async () => (await world.get(kind, name)).metadata.ownerReferences;
  await eventually(async () => (await owners())?.[0].kind === 'CustomResourceDefinition');
  const metadata = { annotations: { 'argocd.argoproj.io/tracking-id': `fitout:${kind}:${name}` } };
  await world.plane.call('PATCH', `${pathOf(kind, name)}?fieldManager=argocd-controller`, { metadata });
  await eventually(async () => (await owners()) === undefined);
});
