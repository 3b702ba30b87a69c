import { randomUUID } from 'node:crypto';
import type { OperandEvent, OperandId } from '../../../pkg/wasm/fitout.js';
import type { Api } from './kube/api.ts';
import { describe, type Log } from './log.ts';

/** Logs an event and records it on the Operand. One that cannot be recorded, as in a closing namespace, is only logged. */
export async function recordEvent(api: Api, log: Log, operand: OperandId, event: OperandEvent): Promise<void> {
  const { namespace, name, uid } = operand;
  const key = `${namespace}/${name}`;
  log[event.warning ? 'warn' : 'info'](event.message, { operand: key, reason: event.reason });
  const now = new Date().toISOString();
  const body = JSON.stringify({
    metadata: { name: `fitout.${randomUUID()}` },
    involvedObject: { apiVersion: 'fitout.dev/v1alpha1', kind: 'Operand', namespace, name, uid },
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
