// Stands in for the nodes: it reports pods as running, so that the real workload controllers finish their rollouts.
import { setTimeout as sleep } from 'node:timers/promises';

const PENDING = '/api/v1/pods?fieldSelector=status.phase%3DPending&resourceVersion=0';

export const CRASHING = { waiting: { reason: 'CrashLoopBackOff' } };

/** Makes a pod unready, and gives its containers this state. */
export function failPod(plane, { metadata, spec }, state) {
  const containerStatuses = spec.containers.map(({ name, image }) => ({ name, image, state, restartCount: 1 }));
  const status = { conditions: [{ type: 'Ready', status: 'False' }], containerStatuses };
  return plane.call('PATCH', `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, { status });
}

/**
 * Starts each pending pod whose images all pass `canPull`, and finishes the pods of Jobs.
 * A pod with an image that passes `crashes` is ready for one second.
 */
export async function startPods(plane, { canPull = () => true, crashes = () => false } = {}) {
  const { items } = await plane.call('GET', PENDING);
  const startable = items.filter((pod) => pod.spec.containers.every(({ image }) => canPull(image, pod)));
  await Promise.all(
    startable.map(({ metadata, spec }) => {
      const ready = { type: 'Ready', status: 'True', lastTransitionTime: new Date(0).toISOString() };
      const status =
        spec.restartPolicy === 'Always' ? { phase: 'Running', conditions: [ready] } : { phase: 'Succeeded' };
      return plane.request('PATCH', `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, {
        status,
      });
    }),
  );
  for (const pod of startable.filter(({ spec }) => spec.containers.some(({ image }) => crashes(image)))) {
    // The pod may have been deleted by then.
    setTimeout(() => void failPod(plane, pod, CRASHING).catch(() => {}), 1000).unref();
  }
}

/** Does that until the function that it returns is called. */
export function startKubelet(plane, options) {
  const stop = new AbortController();
  const loop = (async () => {
    while (!stop.signal.aborted) {
      // Some tests take the API server away for a while.
      await startPods(plane, options).catch(() => {});
      await sleep(200);
    }
  })();
  return () => {
    stop.abort();
    return loop;
  };
}
