// What one Operand costs the controller, in requests and processor time. It has four objects, one of them a CA bundle.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from './harness/parallel.js';
import { makeAuthority } from '../support/authority.js';
import { installFitout, startController, SYSTEM } from './harness/fitout.js';
import { blueprint, configMap, crd, object, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { StandIn } from './harness/stand-in.js';

const PATIENT = { timeout: 1_800_000, interval: 1000 };
const OPERANDS = Number(process.env.FITOUT_OPERANDS ?? 1000);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const CA = { 'ca-bundle.crt': makeAuthority('Corp').certificate };
const settings = (tag) => ({
  'image-overrides': `starter: ${STARTER}-${tag}`,
  featureFlags: 'enableNetworkPolicy: {enabled: true}',
  policy: 'rollout: {soak: 0s}',
});
const tenant = (index) => [configMap(`cost-${index}/platform-ca`, CA), operand(`cost-${index}/one`, 'cost')];
const runs =
  (tag) =>
  ({ status }) =>
    status?.images?.[0].image === `${STARTER}-${tag}` && status.conditions.some((it) => it.reason === 'RolledOut');
const each = ({ requests, cpu }) => `${requests.toFixed(1)} requests, ${cpu.toFixed(1)} ms`;

/** `cluster` has `put`, `requests`, `start` and `allRun`. Gives the costs for each Operand. */
async function measure(cluster, count) {
  const tag = 'fix';
  const cost = async (work, fromZero) => {
    const [requests, cpu] = [cluster.requests(), fromZero ? 0 : cluster.controller.cpuTime()];
    await work();
    await cluster.controller.idle(PATIENT);
    return { requests: (cluster.requests() - requests) / count, cpu: (cluster.controller.cpuTime() - cpu) / count };
  };
  // A real hot-fix comes long after the install, when nothing of that is fresh any more.
  await sleep(11_000);
  const hotFix = await cost(async () => {
    await cluster.put(configMap(`${SYSTEM}/cost-config`, settings(tag)));
    await eventually(() => cluster.allRun(runs(tag)), PATIENT);
  });
  const { peak } = cluster.controller.memory();
  const restart = await cost(() => cluster.start(), true);
  return { hotFix, restart, peak: Math.max(peak, cluster.controller.memory().peak) };
}

function real(world, program) {
  const isCounted = ({ verb, objectRef }) => verb !== 'watch' && objectRef && objectRef.resource !== 'leases';
  const operands = async () => (await world.plane.get('/apis/fitout.dev/v1alpha1/operands')).items;
  return {
    get controller() {
      return world.controller;
    },
    put: (manifest) => world.put(manifest),
    requests: () => world.requests().filter(isCounted).length,
    start: () => world.start({ program }),
    allRun: async (check) => (await operands()).every(check),
  };
}

/** Without `hasFour`, an Operand has only its Deployment. */
async function costOfFleet(world, program, hasFour) {
  const cluster = real(world, program);
  const offered = blueprint('cost');
  if (!hasFour) {
    offered.spec.components.length = 1;
    offered.spec.files['server.yaml'] = offered.spec.files['server.yaml'].split('\n---')[0];
    delete offered.spec.trust;
  }
  await world.put(offered, configMap(`${SYSTEM}/cost-config`, settings('first')));
  await inParallel(range(OPERANDS), 8, async (index) => {
    await world.namespace(`cost-${index}`);
    await world.put(...tenant(index));
  });
  await eventually(() => cluster.allRun(runs('first')), PATIENT);
  assert.equal((await world.get('Operand', 'cost-0/one')).status.inventory.length, hasFour ? 4 : 1);
  return measure(cluster, OPERANDS);
}

/** `inWorld` gives its work a fresh control plane, and the controller of a checkout. */
export async function cost(inWorld, report) {
  const { hotFix, restart } = await inWorld((world, program) => costOfFleet(world, program, true));
  report(`A hot-fix, for each of ${OPERANDS} Operands`, each(hotFix), 'at most 10 requests', hotFix.requests <= 10);
  report('A restart with nothing to do, for each', each(restart), 'at most 1 request', restart.requests <= 1);
  const tree = process.env.FITOUT_BASELINE;
  if (tree) {
    const baseline = await inWorld((world, program) => costOfFleet(world, program, true), { tree });
    const measured = `${(hotFix.cpu / baseline.hotFix.cpu).toFixed(2)} of ${each(baseline.hotFix)}`;
    report("That hot-fix's CPU time, beside the baseline", measured, 'a third', hotFix.cpu <= baseline.hotFix.cpu / 3);
  }
  const single = await inWorld((world, program) => costOfFleet(world, program, false));
  report('A hot-fix, with one object', each(single.hotFix), 'at most 8 requests', single.hotFix.requests <= 8);
}

export async function otherPackages(world, report) {
  const [group, kind] = ['operators.coreos.com', 'ClusterServiceVersion'];
  await installFitout(world.plane, 'deploy/openshift');
  await world.put(crd(group, kind, 'Namespaced', 'v1alpha1'));
  const csv = (name, description) => ({
    apiVersion: `${group}/v1alpha1`,
    kind,
    metadata: { namespace: 'default', name: `${name}.v2.25.3` },
    spec: { version: '2.25.3', description },
  });
  await eventually(() => world.plane.apply(csv('own', '')).then(() => true));
  await world.start();
  const operands = Object.fromEntries(range(50).map((index) => [`olm-${index}/one`, {}]));
  await world.install('olm', operands, { version: undefined, versionFrom: { clusterServiceVersion: 'own' } });
  const restart = async () => {
    await world.start();
    await world.controller.idle(PATIENT);
    return { cpu: world.controller.cpuTime() / 50, peak: world.controller.memory().peak };
  };
  const alone = await restart();
  for (const index of range(40)) await world.plane.apply(csv(`other-${index}`, 'x'.repeat(200_000)));
  const crowded = await restart();
  const shown = ({ cpu, peak }) => `${cpu.toFixed(0)} ms, ${peak.toFixed(0)} MiB`;
  const isSame = crowded.cpu <= alone.cpu * 1.1 && crowded.peak <= alone.peak * 1.1;
  report(
    'A restart beside 40 unrelated 200 kB ClusterServiceVersions',
    shown(crowded),
    `${shown(alone)} alone, and 10%`,
    isSame,
  );
}

/** A running controller, with the first `count` Operands installed. */
async function startOnStandIn(count) {
  const plane = await StandIn.start();
  const cluster = {
    plane,
    put: (manifest) => plane.put(manifest),
    requests: () => plane.requests,
    allRun: (check) => plane.all('operands').every(check),
    async start() {
      await this.controller?.stop();
      this.controller = await startController(plane, { kubeconfig: plane.kubeconfig });
    },
    async stop() {
      await this.controller.stop();
      plane.stop();
    },
  };
  const shared = [blueprint('cost'), configMap(`${SYSTEM}/cost-config`, settings('first'))];
  for (const manifest of [
    object('ServiceAccount', `${SYSTEM}/fitout-applier`),
    ...shared,
    ...range(count).flatMap(tenant),
  ])
    plane.put(manifest);
  await cluster.start();
  await eventually(() => cluster.allRun(runs('first')), PATIENT);
  return cluster;
}

async function onStandIn(count) {
  const cluster = await startOnStandIn(count);
  const costs = await measure(cluster, count);
  await cluster.stop();
  return costs;
}

/** Each Operand is left behind on a revision of its own. Gives what a restart then costs. */
async function withRevisions(count) {
  const cluster = await startOnStandIn(0);
  const own = (index) => cluster.plane.all('operands').find((it) => it.metadata.namespace === `cost-${index}`);
  const quickly = { ...PATIENT, interval: 20 };
  for (const index of range(count)) {
    cluster.put(configMap(`${SYSTEM}/cost-config`, settings(index)));
    tenant(index).forEach(cluster.put);
    await eventually(() => runs(index)(own(index)), quickly);
    cluster.put(configMap(`cost-${index}/platform-ca`, { 'ca-bundle.crt': 'damaged' }));
    await eventually(
      () => own(index).status.conditions.some((it) => it.type === 'Stalled' && it.status === 'True'),
      quickly,
    );
  }
  await cluster.start();
  await cluster.controller.idle(PATIENT);
  assert.equal(new Set(range(count).map((index) => own(index).status.rollout.shared)).size, count);
  const costs = { cpu: cluster.controller.cpuTime(), peak: cluster.controller.memory().peak };
  await cluster.stop();
  return costs;
}

export async function revisions(report) {
  const [small, large] = [await withRevisions(20), await withRevisions(200)];
  for (const [what, key, unit] of [
    ['CPU time', 'cpu', 'ms'],
    ['peak memory', 'peak', 'MiB'],
  ]) {
    const ratio = large[key] / small[key];
    const measured = `${small[key].toFixed(0)} → ${large[key].toFixed(0)} ${unit}, ×${ratio.toFixed(1)}`;
    report(`A restart with 20 → 200 revisions in use: ${what}`, measured, 'at most ×12', ratio <= 12);
  }
}

export async function scale(report) {
  const [small, large] = [await onStandIn(1000), await onStandIn(10_000)];
  report('Peak memory, 10,000 Operands', `${large.peak.toFixed(0)} MiB`, 'under 256 MiB', large.peak < 256);
  for (const [what, key] of [
    ['A hot-fix', 'hotFix'],
    ['A restart', 'restart'],
  ]) {
    const isLinear = ['requests', 'cpu'].every((part) => large[key][part] <= 1.2 * small[key][part]);
    report(`${what}, for each of 10,000`, each(large[key]), `1.2 times that of 1,000: ${each(small[key])}`, isLinear);
  }
}
