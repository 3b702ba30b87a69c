import * as React from 'react';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { k8sList, useK8sWatchResource, type K8sResourceCommon } from '../console.ts';
import { OPERAND, OperandModel, type Operand } from './models.ts';

export interface Watched<T> {
  data: T;
  loaded: boolean;
  error: unknown;
}

/** The console's watches load lists in pages of this size, and do not say when the last has come. */
const PAGE = 250;

async function countOperands(ns: string | undefined): Promise<number> {
  const options = { model: OperandModel, queryParams: { ns, limit: 1 }, raw: true };
  const list = (await k8sList(options)) as { items: unknown[]; metadata?: { remainingItemCount?: number } };
  return list.items.length + (list.metadata?.remainingItemCount ?? 0);
}

/** The Operands of a namespace, or of all. They count as loaded only when none is missing. */
export function useOperands(namespace: string | undefined): Watched<Operand[]> {
  const watched = useK8sWatchResource<Operand[]>({ groupVersionKind: OPERAND, namespace, isList: true });
  const [data, loaded] = watched;
  const length = loaded ? data.length : 0;
  const mayHaveMore = length > 0 && length % PAGE === 0;
  const total = useAnswer(
    React.useCallback(async () => (mayHaveMore ? countOperands(namespace) : length), [mayHaveMore, namespace, length]),
  );
  const isWhole = !mayHaveMore || (!total.stale && length >= (total.value ?? Infinity));
  // The console clears an error to an empty string.
  const error: unknown = watched[2] || total.error;
  return { data, loaded: loaded && isWhole, error };
}

/** When a watch fails, the console passes the server's `Status` on as if it were the object, until it reconnects. */
export function useLastReal<T extends K8sResourceCommon>(object: T | undefined): T | undefined {
  const last = React.useRef<T>();
  if (object?.kind !== 'Status') last.current = object?.metadata ? object : undefined;
  return last.current;
}

export function useOperand(namespace: string, name: string): Watched<Operand> {
  const watched = useK8sWatchResource<Operand>({ groupVersionKind: OPERAND, namespace, name });
  const operand = useLastReal(watched[0]);
  return { data: operand ?? watched[0], loaded: watched[1] && operand !== undefined, error: watched[2] as unknown };
}
