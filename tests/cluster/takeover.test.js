// Today's controller starts in a cluster that a released one left, as it does in an upgrade.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { releases } from '../released/lib/builds.js';
import { keyOf, recordedObjects, restore } from '../released/lib/cluster.js';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

/** These two are changed while no controller runs, so that only the released status can say what to remove. */
const [PRUNED, DELETED] = ['team-a/chat', 'team-b/autoscaler'];

const ownerOf = ({ metadata }) => metadata.annotations?.['fitout.dev/owner'];
const reasonOf = ({ status }) => status.conditions[0].reason;

for (const release of releases) {
  describe(`in the cluster that ${release.version} left`, () => {
    const recorded = recordedObjects(release);
    const ofKind = (kind) => recorded.filter((object) => object.kind === kind);
    const untouched = ofKind('Operand').filter((operand) => ![PRUNED, DELETED].includes(keyOf(operand)));
    const world = World.shared({
      controller: false,
      async prepare(plane) {
        await installFitout(plane);
        await restore(plane, recorded);
      },
    });
    /** The cluster, and the controller's requests, once it has nothing more to do. Later tests change the cluster. */
    const found = new Map();
    let requests;

    before(async () => {
      // The pods are made anew. In an upgrade they would have been running all along.
      for (const deployment of ofKind('Deployment')) {
        const { replicas, template } = deployment.spec;
        const field = template.spec.containers[0].image.includes('broken') ? 'updatedReplicas' : 'availableReplicas';
        await eventually(async () => (await world.get('Deployment', keyOf(deployment))).status[field] === replicas);
      }
      await world.patch('ConfigMap', `${SYSTEM}/llama-stack-operator-config`, { data: { featureFlags: null } });
      await world.delete('Operand', DELETED);
      await world.start();
      await world.controller.idle();
      for (const object of recorded) found.set(object, await world.get(object.kind, keyOf(object)));
      requests = world.requests().filter(({ impersonatedUser }) => impersonatedUser);
    });

    test('no pod template changes, and `replicas` stays with whoever set it', () => {
      const kept = ofKind('Deployment').filter((deployment) => ownerOf(deployment) !== DELETED);
      assert.equal(kept.length, 5);
      const essence = ({ metadata: { uid, generation }, spec }) => ({ uid, generation, spec });
      for (const deployment of kept) assert.deepEqual(essence(found.get(deployment)), essence(deployment));
    });

    test('each Operand is looked at, and keeps its state and its objects', () => {
      const essence = (operand) => ({
        reason: reasonOf(operand),
        objects: operand.status.inventory.map(({ id, uid }) => [id, uid]),
        images: operand.status.images.map(({ image }) => image),
        // Status may gain a field.
        bundle: { ...operand.status.bundle, upcoming: undefined },
      });
      assert.deepEqual(untouched.map(reasonOf).sort(), ['RolledOut', 'RolledOut', 'RollingOut', 'Waiting']);
      for (const operand of untouched) {
        assert.deepEqual(essence(found.get(operand)), essence(operand));
        const isRead = requests.some(({ objectRef }) => objectRef && keyOf({ metadata: objectRef }) === keyOf(operand));
        assert.ok(isRead || reasonOf(operand) === 'Waiting', `${keyOf(operand)} was not read`);
      }
    });

    test('the Operand that waits gets no write, and has its turn when the image is mended', async () => {
      const waiting = untouched.find((operand) => reasonOf(operand) === 'Waiting');
      const writes = requests.filter(
        ({ verb, objectRef }) => verb !== 'get' && objectRef.namespace === waiting.metadata.namespace,
      );
      assert.deepEqual(writes, []);
      const fix = `${STARTER}-fix`;
      await world.patch('ConfigMap', `${SYSTEM}/wave-config`, { data: { 'image-overrides': `starter: ${fix}` } });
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
        for (const object of owned) assert.equal(await world.get(object.kind, keyOf(object)), undefined);
      }
    });
  });
}
