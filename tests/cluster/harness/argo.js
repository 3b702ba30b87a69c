// Stands in for the controller of Argo Rollouts, for Rollouts whose pod template never changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { crd, isReady, object, ownedBy, pathOf, withStatus, workload } from './objects.js';

const BASE = '/apis/argoproj.io/v1alpha1';
const HASH = '6c9f7b54d8';

export const ROLLOUT_CRD = withStatus(crd('argoproj.io', 'Rollout', 'Namespaced', 'v1alpha1'));

export const rolloutPath = (key) => `${BASE}/namespaces/${key.replace('/', '/rollouts/')}`;

/** A change to its pod template would stop at the pause, until a person promotes it. */
export function rollout(key) {
  const strategy = { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } };
  const made = workload('Deployment', key, {}, { replicas: 2, strategy });
  return { ...made, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
}

async function replicaSetOf(world, owner) {
  const { metadata, spec } = owner;
  const key = `${metadata.namespace}/${metadata.name}-${HASH}`;
  const labels = { ...spec.template.metadata.labels, 'rollouts-pod-template-hash': HASH };
  const template = { ...spec.template, metadata: { labels } };
  const own = { replicas: spec.replicas, selector: { matchLabels: labels }, template };
  if (!(await world.get('ReplicaSet', key)))
    await world.put(ownedBy(owner, object('ReplicaSet', key, { spec: own }, { labels })));
  return world.get('ReplicaSet', key);
}

/**
 * Evicts one old pod while all are ready, and gives `status.restartedAt`. As in Argo, a pod from the very second of
 * `restartAt` is not old, and the restart counts as done with the last eviction, before that pod has been replaced.
 */
async function restart(world, { metadata, spec, status }) {
  const restartAt = Date.parse(spec.restartAt);
  if (!spec.restartAt || spec.restartAt === status?.restartedAt || restartAt >= Date.now()) return status?.restartedAt;
  const pods = await world.podsOf(`${metadata.namespace}/${metadata.name}`);
  const old = pods.filter((pod) => Date.parse(pod.metadata.creationTimestamp) < restartAt);
  if (old.length > 0 && pods.filter(isReady).length >= spec.replicas) {
    const { name, namespace } = old.pop().metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    await world.plane.call('POST', `${pathOf('Pod', `${namespace}/${name}`)}/eviction`, eviction);
  }
  return old.length === 0 ? spec.restartAt : status?.restartedAt;
}

async function reconcile(world, owner) {
  const { metadata, spec } = owner;
  const { replicas, readyReplicas = 0, availableReplicas = 0 } = (await replicaSetOf(world, owner)).status;
  const restartedAt = await restart(world, owner);
  const isHealthy = restartedAt === spec.restartAt && availableReplicas === spec.replicas;
  const status = {
    observedGeneration: String(metadata.generation),
    phase: isHealthy ? 'Healthy' : 'Progressing',
    currentPodHash: HASH,
    stableRS: HASH,
    replicas,
    updatedReplicas: replicas,
    readyReplicas,
    availableReplicas,
    restartedAt,
  };
  await world.plane.call('PATCH', `${rolloutPath(`${metadata.namespace}/${metadata.name}`)}/status`, { status });
}

/** Runs until the function that it returns is called, which throws if a request has failed. */
export function startArgo(world) {
  const stop = new AbortController();
  const loop = (async () => {
    while (!stop.signal.aborted) {
      for (const owner of (await world.plane.get(`${BASE}/rollouts`)).items) await reconcile(world, owner);
      await sleep(200);
    }
  })();
  return () => {
    stop.abort();
    return loop;
  };
}
