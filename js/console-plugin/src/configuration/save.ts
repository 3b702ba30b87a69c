// Writing the configuration, and the checks that come first.

import { AccessReviewModel, ConfigMapModel, statusOf } from '../cluster/models.ts';
import { k8sCreate, k8sPatch } from '../console.ts';
import { configMapWith, editedData, type Data, type Snapshot } from './snapshot.ts';

/** Someone else has changed the ConfigMap since it was read. */
export class Conflict extends Error {}

/** Asked afresh each time. The console's own hook remembers its answers, and takes a failed review for a yes. */
export async function mayWrite({ target: { namespace, name }, stored }: Snapshot): Promise<boolean> {
  const action = stored ? { verb: 'patch', name } : { verb: 'create' };
  const review = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { resourceAttributes: { resource: 'configmaps', namespace, ...action } },
    status: { allowed: false },
  };
  return (await k8sCreate({ model: AccessReviewModel, data: review })).status.allowed;
}

/** The API server refuses it unless the ConfigMap is still as the snapshot has it, or still absent. */
export async function write(snapshot: Snapshot, edits: Data, { dryRun }: { dryRun: boolean }): Promise<void> {
  const { stored } = snapshot;
  const data = editedData(snapshot, edits);
  const options = { model: ConfigMapModel, queryParams: dryRun ? { dryRun: 'All' } : undefined };
  const patch = [
    { op: 'replace', path: '/metadata/resourceVersion', value: stored?.metadata.resourceVersion },
    { op: 'add', path: '/data', value: data },
  ];
  try {
    await (stored
      ? k8sPatch({ ...options, resource: stored, data: patch })
      : k8sCreate({ ...options, data: configMapWith(snapshot, data) }));
  } catch (error) {
    const isGone = stored !== undefined && statusOf(error) === 404;
    throw statusOf(error) === 409 || isGone ? new Conflict() : error;
  }
}
