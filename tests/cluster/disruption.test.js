// How a PodPolicy restarts a workload: with no outage, with an Event, and in Argo's own way for a Rollout.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { installAdmission } from './harness/admission.js';
import { rollout, ROLLOUT_CRD, rolloutPath, startArgo } from './harness/argo.js';
import { imageOf, STARTER, workload } from './harness/objects.js';
import { BROKEN, FIXED, openWindow, paced, stays, stopsAt } from './harness/pacing.js';
import { Policies } from './harness/policies.js';
import { eventually } from './harness/processes.js';

// Two replicas, as the one that is not the leader must also know which pods get a new revision.
const policies = Policies.shared(2, [], async (plane) => {
  plane.controllers.push('disruption');
  await plane.apply(ROLLOUT_CRD);
  await installAdmission(plane);
});
const { world } = policies;
const QUICK = { maxConcurrent: 5 };

async function enforce(name, settings) {
  await world.configure(name, settings);
  await policies.put(name, { restart: true });
}

/** Gives a check that these workloads still have the very pods that they have now. */
async function notePods(keys) {
  const uids = async (key) => (await world.podsOf(key)).map(({ metadata }) => metadata.uid);
  const before = await Promise.all(keys.map(uids));
  return async () => {
    for (const [index, key] of keys.entries()) assert.deepEqual(await uids(key), before[index], `${key} was restarted`);
  };
}

/** One workload that rolls, and then two that a restart would take down. */
const mixed = (namespace) => [
  workload('Deployment', `${namespace}/web`),
  workload('Deployment', `${namespace}/ledger`, {}, { strategy: { type: 'Recreate' } }),
  workload('StatefulSet', `${namespace}/db`),
];
const restartMark = (value) => ({ annotations: { 'fitout.dev/restart': value } });

test('a workload that would go down is left, until it is annotated', async () => {
  const [web, ledger, db] = await policies.populate('down', mixed('down'));
  const [areBothKept, isDbKept] = [await notePods([ledger, db]), await notePods([db])];
  await enforce('down', paced(FIXED, QUICK));
  await world.podsRun(web, FIXED);
  await stays(areBothKept);
  assert.match((await policies.listed('down', `apps/Deployment/${ledger}`, 'left')).message, /Recreate/);
  assert.match((await policies.listed('down', `apps/StatefulSet/${db}`, 'left')).message, /fitout\.dev\/restart/);

  await world.patch('Deployment', ledger, { metadata: restartMark('true') });
  await world.podsRun(ledger, FIXED);
  await isDbKept();
  await world.patch('StatefulSet', db, { metadata: restartMark('true') });
  await world.podsRun(db, FIXED);
  await policies.status('down', 'RolledOut', ({ workloads }) => workloads.current === 3);
});

test('an open window restarts those too, but never a workload that is annotated "false"', async () => {
  const never = workload('Deployment', 'window/never');
  Object.assign(never.metadata, restartMark('false'));
  const [kept, web, ...fragile] = await policies.populate('window', [never, ...mixed('window')]);
  const isKept = await notePods([kept]);
  await enforce('window', paced(FIXED, QUICK));
  await world.podsRun(web, FIXED);
  await stays(await notePods(fragile), 1);
  await isKept();

  await world.configure('window', paced(FIXED, { ...QUICK, windows: [openWindow()] }));
  for (const key of fragile) await world.podsRun(key, FIXED);
  await stays(isKept);
  assert.match((await policies.listed('window', `apps/Deployment/${kept}`, 'left')).message, /fitout\.dev\/restart/);
});

test('a restart waits while a PodDisruptionBudget allows no disruption', async () => {
  const workloads = ['quorum', 'web'].map((name) => workload('Deployment', `budget/${name}`, {}, { replicas: 2 }));
  const [quorum, web] = await policies.populate('budget', workloads);
  const demand = (minAvailable) =>
    world.plane.apply({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { namespace: 'budget', name: 'quorum' },
      spec: { minAvailable, selector: { matchLabels: { app: 'quorum' } } },
    });
  await demand(2);
  await eventually(async () => {
    const { status } = await world.plane.get('/apis/policy/v1/namespaces/budget/poddisruptionbudgets/quorum');
    assert.deepEqual([status.currentHealthy, status.disruptionsAllowed], [2, 0]);
  });
  const isKept = await notePods([quorum]);
  // With one slot, `web` also shows that the wait holds none.
  await enforce('budget', paced(FIXED));
  await world.podsRun(web, FIXED, 2);
  await stays(isKept);
  assert.match((await policies.listed('budget', `apps/Deployment/${quorum}`)).message, /PodDisruptionBudget/);

  await demand(1);
  await world.podsRun(quorum, FIXED, 2);
});

test('each restart leaves an Event on the workload that says who did it, and why', async () => {
  const kinds = { web: 'Deployment', db: 'StatefulSet' };
  const workloads = Object.entries(kinds).map(([name, kind]) => workload(kind, `trace/${name}`, {}, { replicas: 2 }));
  await policies.populate('trace', workloads);
  for (const [old, image] of [
    [STARTER, FIXED],
    [FIXED, `${STARTER}-again`],
  ]) {
    const { revision } = await policies.revise('trace', () => enforce('trace', paced(image, QUICK)));
    for (const [name, kind] of Object.entries(kinds)) {
      await world.podsRun(`trace/${name}`, image, 2);
      const parts = [' Restarted ', 'PodPolicy', 'trace', revision, `image (app: ${old} -> ${image})`];
      await eventually(async () => {
        const table = await world.plane.kubectl(['events', '-n', 'trace', '--for', `${kind.toLowerCase()}/${name}`]);
        const isTold = table.split('\n').some((line) => parts.every((part) => line.includes(part)));
        assert.ok(isTold, `no Event has ${JSON.stringify(parts)}:\n${table}`);
      });
    }
  }
});

test('an Argo Rollout is restarted through `restartAt`, and keeps its pod template', async (t) => {
  t.after(startArgo(world));
  const [key] = await policies.populate('argo', [rollout('argo/web')]);
  const specOf = async () => (await world.plane.get(rolloutPath(key))).spec;
  const before = await specOf();
  await enforce('argo', paced(FIXED, { paused: true }));
  await policies.listed('argo', `argoproj.io/Rollout/${key}`, 'waiting');

  await world.configure('argo', paced(FIXED));
  await world.podsRun(key, FIXED, 2);
  await policies.status('argo', 'RolledOut', ({ workloads }) => workloads.current === 1);
  const { restartAt, ...rest } = await specOf();
  assert.match(restartAt, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  assert.deepEqual(rest, before);
});

test('a bad image stops at the first Argo Rollout', async (t) => {
  t.after(startArgo(world));
  const keys = await policies.populate('steps', ['steps/cart', 'steps/web'].map(rollout));
  await enforce('steps', paced(BROKEN));
  await stopsAt(1, keys, async (key) => (await world.podsOf(key)).map(imageOf).includes(BROKEN));
});
