// Writing the configuration, and the checks that come first.

import { getOne } from '../cluster/inputs.ts';
import { ConfigMapModel, statusOf, type ConfigMap } from '../cluster/models.ts';
import { may } from '../cluster/rights.ts';
import { k8sCreate, k8sPatch } from '../console.ts';
import { configMapWith, editedData, type Data, type Snapshot } from './snapshot.ts';

/** Someone else has changed the ConfigMap since it was read. */
export class Conflict extends Error {}

/** No answer came, and reading the ConfigMap does not show what became of the write. */
export class Unconfirmed extends Error {}

export const mayWrite = ({ target: { namespace, name }, stored }: Snapshot): Promise<boolean> =>
  may({ resource: 'configmaps', namespace, ...(stored ? { verb: 'patch', name } : { verb: 'create' }) });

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

const canonical = (data: Data = {}): string => JSON.stringify(Object.entries(data).sort());

/** Only a refusal shows that nothing was written. After any other failure, the ConfigMap is read back. */
export async function save(snapshot: Snapshot, edits: Data): Promise<void> {
  try {
    await write(snapshot, edits, { dryRun: false });
  } catch (error) {
    const status = statusOf(error) ?? 0;
    if (status >= 400 && status < 500 && status !== 408) throw error;
    const { name, namespace } = snapshot.target;
    const found = await getOne<ConfigMap>(ConfigMapModel, name, namespace).catch(() => 'forbidden' as const);
    const [now] = found === 'forbidden' ? [] : found;
    if (now && canonical(now.data) === canonical(editedData(snapshot, edits))) return;
    const isUntouched =
      found !== 'forbidden' && now?.metadata.resourceVersion === snapshot.stored?.metadata.resourceVersion;
    throw isUntouched || error instanceof Conflict ? error : new Unconfirmed();
  }
}
