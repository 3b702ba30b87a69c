// One configuration and everything that depends on it, as the cluster has them at one moment.

import type { ObjectRef } from '@fitout/ui/core/types.ts';
import { jsonFile, yamlFile, type TextFile } from '../cluster/files.ts';
import { configurationsOf, getOne, listAll, orForbidden, type Cluster, type Gathered } from '../cluster/inputs.ts';
import { BlueprintModel, ConfigMapModel, OperandModel, type ConfigMap, type Operand } from '../cluster/models.ts';

export type Data = Record<string, string>;

export interface Snapshot {
  target: ObjectRef;
  /** Absent when the ConfigMap does not exist yet. */
  stored: ConfigMap | undefined;
  /** The names of the Blueprints or PodPolicies that share it. */
  users: string[];
  /** It configures PodPolicies, and so has no Operands. */
  isForPolicy?: boolean;
  operands: Operand[];
  /** False when the user may not list Operands, so that `operands` says nothing. */
  seesOperands: boolean;
  /** The request for the cluster as it is. */
  running: Gathered;
  /** The request for the cluster with this file as its configuration. */
  requestWith: (configuration: TextFile) => Promise<Gathered>;
}

/** Or the ids that stand in the way, when the user may not read enough. */
export type Taken = Snapshot | { hidden: string[] };

export async function takeSnapshot(name: string, cluster: Cluster): Promise<Taken> {
  const [blueprints, listed] = await Promise.all([
    listAll(BlueprintModel),
    orForbidden(listAll<Operand>(OperandModel)),
  ]);
  const configurations = await configurationsOf(blueprints);
  const target = configurations.find(({ blueprint }) => blueprint === name)?.target;
  if (!target) throw new Error(`there is no Blueprint ${name}`);
  const stored = await getOne<ConfigMap>(ConfigMapModel, target.name, target.namespace);
  if (stored === 'forbidden') return { hidden: [target.id] };

  const sharing = configurations.filter((other) => other.target.id === target.id).map(({ blueprint }) => blueprint);
  // The controller applies nothing more to an Operand that is being deleted.
  const isConcerned = ({ metadata, spec }: Operand): boolean =>
    !metadata.deletionTimestamp && sharing.includes(spec.blueprint);
  const operands = listed === 'forbidden' ? [] : listed.filter(isConcerned);
  // With no Operand in sight, the Blueprints alone still show whether the configuration is valid.
  const used = new Set(operands.length > 0 ? operands.map(({ spec }) => spec.blueprint) : sharing);
  const files = [...blueprints.filter(({ metadata }) => used.has(metadata.name)), ...operands].map(jsonFile);
  const gather = cluster(jsonFile);
  const [present] = stored;
  return {
    target,
    stored: present,
    users: sharing,
    operands,
    seesOperands: listed !== 'forbidden',
    running: await gather(files, [yamlFile(configMapWith({ target, stored: present }, present?.data ?? {}))]),
    requestWith: (configuration) => gather(files, [configuration]),
  };
}

/** The stored data with the edited keys laid over it. A key that was emptied is removed. */
export function editedData({ stored }: Snapshot, edits: Data): Data {
  const isKept = ([key, text]: [string, string]): boolean => !Object.hasOwn(edits, key) || text.trim() !== '';
  // With a final line break, even one line is written as a block, and keeps its line number.
  const ended = Object.entries(edits).map(([key, text]): [string, string] => [
    key,
    text.endsWith('\n') ? text : `${text}\n`,
  ]);
  return Object.fromEntries(Object.entries({ ...stored?.data, ...Object.fromEntries(ended) }).filter(isKept));
}

export function configMapWith(
  { target: { name, namespace }, stored }: Pick<Snapshot, 'target' | 'stored'>,
  data: Data,
): ConfigMap {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, ...stored, data };
}
