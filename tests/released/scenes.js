// The states that a release is brought into before it is recorded.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { blueprint, claim, configMap, object, ownedBy, REMOTE, workload } from '../cluster/harness/objects.js';
import { eventually } from '../cluster/harness/processes.js';
import { makeAuthority } from '../support/authority.js';

/** Two of the examples. Gives the inline CA of one, which is good until 2070. */
async function installExamples(world, { tree, fitout }) {
  for (const name of ['team-a', 'team-b']) await world.namespace(name);
  for (const example of ['autoscaler', 'llama-stack']) {
    const folder = join(tree, 'examples', example);
    // The platform's CA expires much sooner, and status would then change with the date.
    const inputs = readdirSync(folder).filter((name) => /^(?!blueprint|platform-ca).*\.yaml$/.test(name));
    await world.plane.apply(inputs.flatMap((name) => loadAll(readFileSync(join(folder, name), 'utf8'))));
    await world.plane.apply(await fitout(['pack', folder]));
  }
  for (const key of ['team-a/autoscaler', 'team-b/autoscaler', 'team-a/chat']) await world.ready(key);
  return (await world.get('Operand', 'team-a/chat')).spec.trust.sources[0].inline;
}

/** An Operand with a CA from its namespace, whose `replicas` someone else has taken. */
async function installScaled(world, authority) {
  await world.namespace('scaled-a');
  await world.put(configMap('scaled-a/platform-ca', { 'ca-bundle.crt': authority }));
  await world.install('scaled', { 'scaled-a/one': {} });
  await world.plane.kubectl(['-n', 'scaled-a', 'scale', 'deployment/one', '--replicas=3']);
  await eventually(async () => (await world.get('Deployment', 'scaled-a/one')).status.availableReplicas === 3);
}

/** A bad image has reached one Operand, and the other waits behind it. */
async function stopRollout(world) {
  const keys = ['wave-a/one', 'wave-b/one'];
  await world.install('wave', Object.fromEntries(keys.map((key) => [key, {}])));
  await world.controller.idle();
  await world.configure('wave', {
    policy: 'rollout: {maxConcurrent: 1}',
    'image-overrides': 'starter: registry.example/broken:1',
  });
  const reason = async (key) => (await world.condition(key, 'Reconciling')).conditions[0].reason;
  await eventually(async () => (await Promise.all(keys.map(reason))).sort().join() === 'RollingOut,Waiting');
}

/** One resource whose objects an earlier operator made, and one that Fitout installs from nothing. */
async function reconcileNotebooks(world, { fitout }) {
  const accepts = [
    { group: 'example.com', kind: 'Notebook', reconcile: true, fields: { 'parameters.replicas': ['spec.size'] } },
  ];
  const extra = [claim('${fitout.name}-data'), object('Secret', '${fitout.name}-key')];
  const offered = blueprint('notes', { accepts, extra, serviceAccount: 'notes' });
  await world.namespace('notes-a');
  for (const name of ['adopted', 'new']) await world.put(object('Notebook', `notes-a/${name}`, { spec: { size: 1 } }));
  const owner = await world.get('Notebook', 'notes-a/adopted');
  const key = object('Secret', 'notes-a/adopted-key', { stringData: { note: 'made by hand' } });
  await world.put(...[claim('notes-a/adopted-data'), key].map((made) => ownedBy(owner, made)));
  await world.plane.apply(await fitout(['rbac', '-'], JSON.stringify(offered)));
  await world.put(offered);
  for (const name of ['adopted', 'new']) {
    await eventually(async () => {
      const { status } = await world.get('Notebook', `notes-a/${name}`);
      return status?.conditions[0].status === 'True';
    });
  }
}

/** An Operand whose configuration holds a lock. */
async function installLocked(world, { lock, lockedImage }) {
  await world.configure('locked', { 'image-lock': `${lock}${REMOTE}: sha256:${'0'.repeat(64)}\n` });
  await world.install('locked', { 'locked-a/one': {} }, { images: { starter: lockedImage, remote: REMOTE } });
}

/** Two policies. `steady` has rolled out, and the second revision of `canary` has stopped at its first workload. */
async function enforcePolicies(policies) {
  const { world } = policies;
  const policy = 'rollout: {maxConcurrent: 1, soak: 0s}';
  const [first, second] = ['First', 'Second'].map((name) => makeAuthority(name, 36_500).certificate);
  for (const name of ['steady', 'canary']) {
    await policies.namespace(name);
    await policies.authority(`${name}-ca`, first);
    await world.configure(name, { policy, 'image-mirrors': 'registry.example: mirror.example' });
    await world.put(workload('Deployment', `${name}/early`));
    await policies.put(name, { trust: { sources: [{ configMap: `${name}-ca` }], privateOnly: true }, restart: true });
    await policies.status(name, 'RolledOut', ({ workloads }) => workloads.current === 1);
    await world.put(workload('Deployment', `${name}/late`));
    await policies.status(name, 'RolledOut', ({ workloads }) => workloads.current === 2);
  }
  await world.configure('canary', {
    policy: 'rollout: {paused: true}',
    'image-mirrors': 'registry.example: broken.example',
  });
  await policies.revise('canary', () => policies.authority('canary-ca', first + second), 'Paused');
  await world.configure('canary', { policy, 'image-mirrors': 'registry.example: broken.example' });
  await policies.status(
    'canary',
    'RollingOut',
    ({ workloads }) => workloads.restarting === 1 && workloads.waiting === 1,
  );
  await eventually(async () => (await policies.pods('canary')).length === 3);
}

export async function play(policies, release) {
  const { world } = policies;
  await installScaled(world, await installExamples(world, release));
  await stopRollout(world);
  await reconcileNotebooks(world, release);
  await installLocked(world, release);
  await enforcePolicies(policies);
}
