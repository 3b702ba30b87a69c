// What the cluster's pods run.

import { callCore } from '@fitout/ui/core/client.ts';
import type { RunningWorkload } from '@fitout/ui/core/types.ts';
import { type Resource, withoutManagedFields } from './models.ts';

/** A list's items do not say their kind. */
export const runningWorkloads = (pods: Resource[]): Promise<RunningWorkload[]> =>
  callCore(
    'runningWorkloads',
    pods.map((pod) => ({ ...withoutManagedFields(pod), apiVersion: 'v1', kind: 'Pod' })),
  );
