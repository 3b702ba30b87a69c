// The second half of npm run soak: two PodPolicies for the same pods, with edits, evictions, kills and new namespaces.
// After each round, every pod must have what both give, and nothing may have restarted without a cause.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeAuthority } from '../support/authority.js';
import { installAdmission, Replicas } from './harness/admission.js';
import { ControlPlane } from './harness/control-plane.js';
import { startKubelet } from './harness/kubelet.js';
import { imageOf, isReady, workload } from './harness/objects.js';
import { bundleOf, Policies, trusting } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const LIMIT = 2;

export async function soakPolicies(minutes, random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const world = new World();
  const policies = Object.assign(new Policies(), { world });
  world.plane = await ControlPlane.start({ prepare: installAdmission });
  const stopKubelet = startKubelet(world.plane, { canPull: (image) => !image.includes('broken') });
  const replicas = await Replicas.start(world.plane, 2);
  const [namespaces, counts, authorities] = [[], {}, {}];
  let [serial, tag, mirror] = [0, 'first', 'first'];

  const configure = (name, data) =>
    world.configure(name, { ...data, policy: `rollout: {maxConcurrent: ${LIMIT}, soak: 1s}` });
  const override = (next) =>
    configure('team', { 'image-overrides': `registry.example/starter: registry.example/starter:${(tag = next)}` });
  const moveMirror = (next) =>
    configure('cluster', { 'image-mirrors': `registry.example: ${(mirror = next)}.example` });
  const rotate = (name) => {
    authorities[name] = makeAuthority(`Soak ${serial++}`);
    const namespaceSelector = { matchLabels: { policy: 'soak' } };
    return policies.put(name, {
      namespaceSelector,
      restart: true,
      failurePolicy: 'Fail',
      trust: trusting(authorities[name]),
    });
  };
  const addNamespace = async () => {
    if (namespaces.length >= 6) return;
    const name = `soak-${serial++}`;
    await policies.namespace(name, 'soak');
    await world.put(workload('Deployment', `${name}/one`), workload('Deployment', `${name}/two`, {}, { replicas: 2 }));
    namespaces.push(name);
  };
  const pods = async () => (await Promise.all(namespaces.map((name) => policies.pods(name)))).flat();
  const QUIET = {
    'new namespace': addNamespace,
    async evict() {
      const { namespace, name } = pick(await pods())?.metadata ?? {};
      await world.plane.request('DELETE', `/api/v1/namespaces/${namespace}/pods/${name}`);
    },
    async kill() {
      await replicas.remove(pick(replicas.all), 'kill');
      await replicas.add();
    },
  };
  const CHANGES = {
    'good hot-fix': () => override(`fix-${serial++}`),
    'bad hot-fix': () => override(`broken-${serial++}`),
    'new mirror': () => moveMirror(`mirror-${serial++}`),
    'rotate one': () => rotate(pick(['cluster', 'team'])),
  };

  async function checkLimit() {
    const owners = {};
    for (const { metadata, spec } of await pods()) {
      const bad = /broken-\d+/.exec(imageOf({ spec }));
      if (bad) (owners[bad[0]] ??= new Set()).add(`${metadata.namespace}/${metadata.labels.app}`);
    }
    for (const [image, reached] of Object.entries(owners))
      assert.ok(reached.size <= LIMIT, `${image} has reached ${[...reached]}`);
  }

  async function verify() {
    for (const name of ['cluster', 'team']) {
      const { status } = await world.get('PodPolicy', name);
      assert.equal(status?.conditions?.[0].message, 'all is rolled out', `${name}: ${JSON.stringify(status)}`);
    }
    const all = await pods();
    assert.equal(all.length, 3 * namespaces.length);
    const expected = Object.values(authorities).map(({ certificate }) => certificate);
    for (const pod of all) {
      assert.deepEqual([imageOf(pod), isReady(pod)], [`${mirror}.example/starter:${tag}`, true]);
      const { data } = await world.get('ConfigMap', `${pod.metadata.namespace}/${bundleOf(pod)}`);
      assert.deepEqual(data['ca-bundle.crt'].split(/(?=-----BEGIN)/).toSorted(), expected.toSorted());
    }
    const keys = namespaces.flatMap((name) => [`${name}/one`, `${name}/two`]);
    return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await world.rollouts(key)])));
  }

  await Promise.all([override(tag), moveMirror(mirror), addNamespace()]);
  await Promise.all(['cluster', 'team'].map(rotate));
  const PATIENT = { timeout: 300_000, interval: 2000 };
  let [before, rounds] = [await eventually(verify, PATIENT), 0];
  for (const deadline = Date.now() + minutes * 60_000; Date.now() < deadline; rounds++) {
    let causes = 0;
    for (let step = 0; step < 10; step++) {
      const [name, act] = pick(Object.entries({ ...QUIET, ...(rounds % 2 === 0 && CHANGES) }));
      counts[name] = (counts[name] ?? 0) + 1;
      causes += Number(name in CHANGES);
      await act();
      await sleep(random() * 2500);
      await checkLimit();
    }
    if (tag.includes('broken')) causes += await override(`fix-${serial++}`).then(() => 1);
    const now = await eventually(verify, PATIENT);
    for (const [key, rollouts] of Object.entries(now))
      assert.ok(
        rollouts - (before[key] ?? 1) <= causes,
        `${key} restarted ${rollouts - (before[key] ?? 1)} times for ${causes} causes`,
      );
    before = now;
    console.log(`round ${rounds + 1}: ${Object.keys(now).length} workloads have what both policies give`);
  }
  console.log(`${rounds} rounds passed:`, counts);
  await replicas.stop();
  await stopKubelet();
  await world.plane.stop();
}
