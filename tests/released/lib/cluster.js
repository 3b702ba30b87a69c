// Records a cluster as a release's controller leaves it, and restores it. `cluster.jsonl` has one object a line.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { ControlPlane } from '../../cluster/harness/control-plane.js';
import { installFitout } from '../../cluster/harness/fitout.js';
import { startKubelet } from '../../cluster/harness/kubelet.js';
import { configMap } from '../../cluster/harness/objects.js';
import { eventually } from '../../cluster/harness/processes.js';
import { World } from '../../cluster/harness/world.js';

/** Each kind that is recorded, with where it is listed and where etcd keeps it. */
const KINDS = {
  Namespace: ['/api/v1/namespaces', 'namespaces'],
  ConfigMap: ['/api/v1/configmaps', 'configmaps'],
  Service: ['/api/v1/services', 'services/specs'],
  NetworkPolicy: ['/apis/networking.k8s.io/v1/networkpolicies', 'networkpolicies'],
  Deployment: ['/apis/apps/v1/deployments', 'deployments'],
  Blueprint: ['/apis/fitout.dev/v1alpha1/blueprints', 'fitout.dev/blueprints'],
  Operand: ['/apis/fitout.dev/v1alpha1/operands', 'fitout.dev/operands'],
};

export const keyOf = ({ metadata: { namespace, name } }) => (namespace ? `${namespace}/${name}` : name);

/** What Kubernetes and `deploy/` bring is there in the next cluster too. */
const isBuiltIn = (object) => /^(default|kube-|fitout-system$|fitout-system\/fitout-controller)/.test(keyOf(object));

/** Two of the examples. Gives the inline CA of one, which is good until 2070. */
async function installExamples(world, build, dir) {
  for (const name of ['team-a', 'team-b']) await world.namespace(name);
  for (const example of ['autoscaler', 'llama-stack']) {
    const folder = join(dir, 'examples', example);
    // The platform's CA expires much sooner, and status would then change with the date.
    const inputs = readdirSync(folder).filter((name) => /^(?!blueprint|platform-ca).*\.yaml$/.test(name));
    await world.plane.apply(inputs.flatMap((name) => loadAll(readFileSync(join(folder, name), 'utf8'))));
    await world.plane.apply(build.fitout(['pack', folder]));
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

async function dump(plane) {
  const objects = [];
  for (const [kind, [path]] of Object.entries(KINDS)) {
    const { apiVersion, items } = await plane.get(path);
    for (const item of items.filter((one) => !isBuiltIn(one))) {
      const metadata = { ...item.metadata, resourceVersion: undefined };
      // A Deployment's status describes pods, which are not recorded, and has a deadline that would pass.
      objects.push({ apiVersion, kind, ...item, metadata, ...(kind === 'Deployment' && { status: {} }) });
    }
  }
  return objects;
}

export async function recordCluster(build, dir) {
  const world = new World();
  world.plane = await ControlPlane.start({ prepare: (plane) => installFitout(plane, join(build.tree, 'deploy')) });
  const stopKubelet = startKubelet(world.plane, { canPull: (image) => !image.includes('broken') });
  try {
    await world.start({ program: build.controller });
    await installScaled(world, await installExamples(world, build, dir));
    await stopRollout(world);
    await world.controller.idle();
    await world.controller.stop();
    const lines = (await dump(world.plane)).map((object) => `${JSON.stringify(object)}\n`);
    writeFileSync(join(dir, 'cluster.jsonl'), lines.join(''));
  } finally {
    await world.controller?.stop();
    await stopKubelet();
    await world.plane.stop();
  }
}

export function recordedObjects({ dir }) {
  const lines = readFileSync(join(dir, 'cluster.jsonl'), 'utf8').trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

export async function restore(plane, objects) {
  for (const object of objects) await plane.store(`${KINDS[object.kind][1]}/${keyOf(object)}`, object);
}
