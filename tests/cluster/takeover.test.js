// Today's programs start in a cluster that a release left, as they do in an upgrade.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { fitout } from '../hosts/hosts.js';
import { podOf } from '../registry/site.js';
import { keyOf, records, restore } from '../released/records.js';
import { installAdmission, Replicas } from './harness/admission.js';
import { SYSTEM } from './harness/fitout.js';
import { collectionOf, STARTER } from './harness/objects.js';
import { Policies } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

/** These two are changed while no controller runs, so that only the released status can say what to remove. */
const [PRUNED, DELETED] = ['team-a/chat', 'team-b/autoscaler'];

/** Their pods have a bundle, which gains variables. They are paused first, as the manual says. */
const CORRECTED = ['scaled', 'steady', 'canary'];
const pace = (paused) => ({ data: { policy: `rollout: {maxConcurrent: 1, soak: 0s, paused: ${paused}}` } });
const variablesOf = ({ containers }) => containers[0].env.map(({ name }) => name);

const ownerOf = ({ metadata }) => metadata.annotations?.['fitout.dev/owner'];
const reasonOf = ({ status }) => status.conditions[0].reason;

for (const { commit, dir, objects: recorded } of records) {
  describe(`in the cluster that ${commit} left`, () => {
    const policies = new Policies();
    after(() => policies.replicas?.stop());
    const ofKind = (kind) => recorded.filter((object) => object.kind === kind);
    const untouched = ofKind('Operand').filter((operand) => ![PRUNED, DELETED].includes(keyOf(operand)));
    const world = World.shared({
      controller: false,
      async prepare(plane) {
        await installAdmission(plane);
        await restore(plane, recorded);
      },
    });
    /** The cluster, and the controller's requests, once it has nothing more to do. Later tests change the cluster. */
    const found = new Map();
    /** The cluster as the API server gave it before that. */
    const restored = new Map();
    let requests;
    let metrics;

    async function setPaused(name, paused) {
      const key = `${SYSTEM}/${name}-config`;
      if (await world.get('ConfigMap', key)) await world.patch('ConfigMap', key, pace(paused));
      else await world.configure(name, pace(paused).data);
    }

    before(async () => {
      // Where a record has no pods, they are made anew. In an upgrade they would have been running all along.
      for (const deployment of ofKind('Deployment')) {
        const { replicas, template } = deployment.spec;
        const field = template.spec.containers[0].image.includes('broken') ? 'updatedReplicas' : 'availableReplicas';
        await eventually(async () => (await world.get('Deployment', keyOf(deployment))).status[field] === replicas);
      }
      for (const object of recorded) restored.set(object, await world.get(object.kind, keyOf(object)));
      await world.patch('ConfigMap', `${SYSTEM}/llama-stack-operator-config`, { data: { featureFlags: null } });
      await world.delete('Operand', DELETED);
      for (const name of CORRECTED) await setPaused(name, true);
      // The changelog asks for this where the server checks who may change owner references.
      for (const blueprint of ofKind('Blueprint').filter(({ spec }) => spec.serviceAccount)) {
        await world.grantRoles(blueprint);
      }
      await world.start();
      if (ofKind('PodPolicy').length > 0) {
        Object.assign(policies, { world, replicas: await Replicas.start(world.plane, 1) });
        // Its first pass looks at every policy, and registers its own address.
        await eventually(async () => (await policies.admit('steady')).metadata.annotations !== undefined);
        await policies.status('steady', 'Paused');
      }
      await world.gone('Operand', DELETED);
      await world.controller.idle();
      for (const object of recorded) found.set(object, await world.get(object.kind, keyOf(object)));
      requests = world.requests().filter(({ impersonatedUser }) => impersonatedUser);
      metrics = await world.controller.metrics();
    });

    test('the CRDs keep every field that was stored', () => {
      for (const object of ['Blueprint', 'Operand', 'PodPolicy'].flatMap(ofKind)) {
        const { spec, status } = restored.get(object);
        const stored = structuredClone({ spec: object.spec, status: object.status });
        // A Blueprint had no status, and gets the default.
        if (object.kind === 'Blueprint') stored.status ??= { observedGeneration: -1 };
        // `upcoming` says the same.
        if (object.kind === 'PodPolicy') delete stored.status.bundle.nextExpirySubject;
        assert.deepEqual({ spec, status }, stored, keyOf(object));
      }
    });

    test('no pod template changes but by a correction that is not paused, and `replicas` stays', () => {
      const kept = ofKind('Deployment').filter((deployment) => ![PRUNED, DELETED].includes(ownerOf(deployment)));
      assert.ok(kept.length >= 4);
      const essence = ({ metadata: { uid, generation }, spec }) => ({ uid, generation, spec });
      for (const deployment of kept) assert.deepEqual(essence(found.get(deployment)), essence(deployment));
    });

    test('each Operand is looked at, and keeps its state and its objects', () => {
      const essence = (operand) => ({
        reason: reasonOf(operand),
        objects: operand.status.inventory.map(({ id, uid }) => [id, uid]),
        images: operand.status.images.map(({ image }) => image),
        bundle: { ...operand.status.bundle, upcoming: undefined, nextExpirySubject: undefined },
        nextToExpire: operand.status.bundle?.upcoming?.[0].subject ?? operand.status.bundle?.nextExpirySubject,
      });
      assert.deepEqual(new Set(untouched.map(reasonOf)), new Set(['RolledOut', 'RollingOut', 'Waiting']));
      for (const operand of untouched) {
        const reason = CORRECTED.includes(operand.spec.blueprint) ? 'Paused' : reasonOf(operand);
        assert.deepEqual(essence(found.get(operand)), { ...essence(operand), reason });
        assert.equal(found.get(operand).status.bundle?.upcoming[0].subject, essence(operand).nextToExpire);
        assert.ok(`fitout_lapsed_overrides{operand="${keyOf(operand)}"}` in metrics, `${keyOf(operand)} had no pass`);
      }
    });

    test('the end of the pause gives an Operand the corrected variables, in one restart', async () => {
      const before = await world.rollouts('scaled-a/one');
      await setPaused('scaled', false);
      await eventually(async () => (await world.rollouts('scaled-a/one')) === before + 1);
      await world.ready('scaled-a/one');
      const { spec } = await world.get('Deployment', 'scaled-a/one');
      assert.deepEqual([spec.replicas, variablesOf(spec.template.spec).includes('JAVA_TOOL_OPTIONS')], [3, true]);
    });

    if (ofKind('PodPolicy').length > 0) {
      test('pods and bundles stay, and each policy keeps its stable revision and its slot', () => {
        const stays = (object) => ownerOf(object) === undefined && !/^team-/.test(object.metadata.namespace);
        const { revision: superseded } = ofKind('PodPolicy').find((policy) => keyOf(policy) === 'canary').status;
        const essence = (object) => object && [keyOf(object), object.metadata.uid, object.metadata.deletionTimestamp];
        for (const object of ['Pod', 'ConfigMap'].flatMap(ofKind).filter(stays)) {
          if (object.metadata.labels?.['fitout.dev/revision'] === superseded) continue;
          assert.deepEqual(essence(found.get(object)), essence(object));
        }
        for (const policy of ofKind('PodPolicy')) {
          const progress = ({ status: { stableRevision, restarts, bundle, nextBundle = bundle } }) => [
            [stableRevision, restarts.map(({ id, holdsSlot }) => [id, holdsSlot])],
            [nextBundle.sha256, nextBundle.upcoming],
          ];
          assert.deepEqual(progress(found.get(policy)), progress(policy));
        }
      });

      test('a new pod gets the stable revision, and the stopped rollout ends when the mirror is mended', async () => {
        const { stableRevision } = ofKind('PodPolicy').find((policy) => keyOf(policy) === 'canary').status;
        const { metadata, spec } = await policies.admit('canary');
        assert.equal(metadata.annotations['fitout.dev/revision'], stableRevision);
        assert.equal(spec.containers[0].image, 'mirror.example/starter:1');
        assert.deepEqual(variablesOf(spec), ['SSL_CERT_FILE']);
        assert.ok(await world.get('ConfigMap', `canary/${spec.volumes.at(-1).configMap.name}`));
        const data = { 'image-mirrors': 'registry.example: mended.example', ...pace(false).data };
        await policies.revise('canary', () => world.patch('ConfigMap', `${SYSTEM}/canary-config`, { data }));
        await policies.status('canary', 'RolledOut', ({ workloads }) => workloads.current === 2);
      });

      test('the end of the pause gives the pods of a policy the corrected variables', async () => {
        await setPaused('steady', false);
        await policies.status('steady', 'RolledOut', ({ workloads }) => workloads.current === 2);
        for (const { spec } of await policies.pods('steady'))
          assert.ok(variablesOf(spec).includes('JAVA_TOOL_OPTIONS'));
      });
    }

    if (ofKind('Notebook').length > 0) {
      test('a resource keeps its Operand and its status, and its adopted data outlives it', async () => {
        for (const resource of ofKind('Notebook')) assert.deepEqual(found.get(resource).status, resource.status);
        await world.delete('Notebook', 'notes-a/adopted');
        await world.gone('Deployment', 'notes-a/adopted');
        for (const object of recorded.filter(({ metadata }) => /^adopted-(data|key)$/.test(metadata.name))) {
          const { uid, ownerReferences, deletionTimestamp } = (await world.get(object.kind, keyOf(object))).metadata;
          assert.deepEqual([uid, ownerReferences, deletionTimestamp], [object.metadata.uid, undefined, undefined]);
        }
      });
    }

    test('no Operand has a finalizer any longer', async () => {
      const { items } = await world.plane.get(collectionOf('Operand'));
      assert.deepEqual(new Set(items.map(({ metadata }) => metadata.finalizers)), new Set([undefined]));
    });

    test('the Operand that waits gets no write, and has its turn when the image is mended', async () => {
      const waiting = untouched.find((operand) => reasonOf(operand) === 'Waiting');
      const writes = requests.filter(
        ({ verb, objectRef }) => verb !== 'get' && objectRef.namespace === waiting.metadata.namespace,
      );
      assert.deepEqual(writes, []);
      const fix = `${STARTER}-fix`;
      await world.patch('ConfigMap', `${SYSTEM}/wave-config`, {
        data: { 'image-overrides': `starter: ${fix}`, policy: 'rollout: {maxConcurrent: 1, soak: 0s}' },
      });
      for (const key of ['wave-a/one', 'wave-b/one']) await world.runs(key, fix);
    });

    test('an object that is no longer planned is pruned, and no other', async () => {
      await world.gone('NetworkPolicy', keyOf(ofKind('NetworkPolicy')[0]));
      await world.ready(PRUNED);
      for (const object of recorded.filter((one) => ownerOf(one) === PRUNED && one.kind !== 'NetworkPolicy')) {
        assert.equal((await world.get(object.kind, keyOf(object)))?.metadata.uid, object.metadata.uid);
      }
    });

    test('an Operand takes its objects with it, whether it was deleted before the start or after', async () => {
      await world.delete('Operand', 'scaled-a/one');
      for (const key of [DELETED, 'scaled-a/one']) {
        await world.gone('Operand', key);
        const owned = recorded.filter((object) => ownerOf(object) === key);
        assert.ok(owned.length > 1);
        for (const object of owned) await world.gone(object.kind, keyOf(object));
      }
    });
  });

  const lockFile = join(dir, 'images.lock');
  if (!existsSync(lockFile)) continue;
  test(`the lock that ${commit} wrote pins its image, and is written again as it is`, () => {
    const lock = readFileSync(lockFile, 'utf8');
    const [, image, digest] = /^(\S+): (\S+)$/m.exec(lock);
    assert.equal(fitout(['images', '-', '--lock', lockFile], podOf([image])).stdout, `${image}@${digest}\n`);
    assert.equal(fitout(['lock', '-', '--lock', lockFile], podOf([image])).stdout, lock);
  });
}
