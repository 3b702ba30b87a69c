import type { SchedulerEvent, WatchSpec } from '../../../pkg/wasm/fitout.js';
import type { KubeObject } from './kube/api.ts';

interface OperandObject extends KubeObject {
  spec?: { blueprint?: string };
  status?: { observedGeneration?: unknown; rollout?: { holdsPlace?: unknown } };
}

/** What a watch has reported, as the core's event. Without an object, it has been deleted. */
export function changeEvent({ role }: WatchSpec, id: string, object?: KubeObject): SchedulerEvent {
  if (role === 'operands') {
    return object ? operandChanged(object) : { operandDeleted: { operand: id.split('/').slice(2).join('/') } };
  }
  if (role === 'resources') {
    return {
      resourceChanged: { id, version: object ? `${object.metadata.uid} ${object.metadata.generation ?? 0}` : null },
    };
  }
  const version = object?.metadata.resourceVersion ?? '';
  const owner = object?.metadata.annotations?.['fitout.dev/owner'] ?? null;
  if (role === 'inventories') return { inventoryChanged: { id, operand: owner } };
  return role === 'owned' ? { ownedChanged: { id, version, owner } } : { inputChanged: { id, version } };
}

/** Whether a user may have made the change, as opposed to a pass or a workload's controller. */
export function isEdit({ role }: WatchSpec, object?: OperandObject): boolean {
  if (role !== 'operands') return role !== 'owned' && role !== 'inventories';
  return (
    !object ||
    'deletionTimestamp' in object.metadata ||
    object.metadata.generation !== object.status?.observedGeneration
  );
}

function operandChanged({ metadata, spec, status }: OperandObject): SchedulerEvent {
  const { namespace = '', name, uid, generation = 0, deletionTimestamp } = metadata;
  return {
    operandChanged: {
      id: { namespace, name, uid, blueprint: spec?.blueprint ?? '' },
      generation,
      observedGeneration: Number.isSafeInteger(status?.observedGeneration) ? Number(status?.observedGeneration) : null,
      deleting: deletionTimestamp !== undefined,
      holdsSlot: status?.rollout?.holdsPlace === true,
    },
  };
}
