// The cluster's pods and what is around them, as the dump that the core plans a PodPolicy from.

import type { TextFile } from '../cluster/files.ts';
import { type Resource, withoutManagedFields } from '../cluster/models.ts';
import type { K8sModel } from '../console.ts';

/** A list's items do not say their kind. Of a status, only a pod's phase counts. */
export function listFile({ apiGroup, apiVersion, kind }: K8sModel, objects: Resource[]): TextFile {
  const items = objects.map((object: Resource & { status?: { phase?: string } }) => ({
    ...withoutManagedFields(object),
    apiVersion: [apiGroup, apiVersion].filter(Boolean).join('/'),
    kind,
    status: { phase: object.status?.phase },
  }));
  return { path: `${kind} list`, content: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) };
}
