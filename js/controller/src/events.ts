import { randomUUID } from 'node:crypto';
import type { EventTarget, OperandEvent } from '../../../pkg/wasm/fitout.js';
import type { Api } from './kube/api.ts';
import { describe, type Log } from './log.ts';

/** An event that cannot be recorded, as in a closing namespace, is dropped with a warning. */
export async function recordEvent(api: Api, log: Log, target: EventTarget, event: OperandEvent): Promise<void> {
  const key = `${target.namespace}/${target.name}`;
  // The API server keeps the events of cluster-scoped objects there.
  const namespace = target.namespace || 'default';
  const now = new Date().toISOString();
  const body = JSON.stringify({
    metadata: { name: `fitout.${randomUUID()}` },
    involvedObject: target,
    type: event.warning ? 'Warning' : 'Normal',
    reason: event.reason,
    message: event.message,
    source: { component: 'fitout-controller' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  });
  try {
    await api.expect({ method: 'POST', path: `/api/v1/namespaces/${namespace}/events`, body });
  } catch (error) {
    log.warn('cannot record an event', { operand: key, error: describe(error) });
  }
}
