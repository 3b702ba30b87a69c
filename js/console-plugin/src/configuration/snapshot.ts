// One configuration and everything that depends on it, as the cluster has them at one moment.

import type { ClusterTarget, Request } from '../../../ui/src/core/types.ts';
import { jsonFile, yamlFile } from '../cluster/files.ts';
import { configurationsOf, getOne, listAll, orForbidden, type Gather } from '../cluster/inputs.ts';
import { BlueprintModel, ConfigMapModel, OperandModel, type ConfigMap, type Operand } from '../cluster/models.ts';

export type Data = Record<string, string>;

export interface Snapshot {
  target: ClusterTarget;
  /** Absent when the ConfigMap does not exist yet. */
  stored: ConfigMap | undefined;
  /** The names of the Blueprints that share it. */
  blueprints: string[];
  operands: Operand[];
  /** The ids that the user may not read. */
  hidden: string[];
  /** It lacks the configuration itself. */
  request: Request;
}

export const ALL_OPERANDS = 'fitout.dev/Operand//*';

/** Gives the ids that stand in the way, when the configuration itself cannot be read. */
export async function takeSnapshot(name: string, gather: Gather): Promise<Snapshot | { hidden: string[] }> {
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
  // With no Operand, the Blueprint alone still shows whether the configuration is valid.
  const used = new Set(operands.length > 0 ? operands.map(({ spec }) => spec.blueprint) : [name]);
  const request = await gather(
    [...blueprints.filter(({ metadata }) => used.has(metadata.name)), ...operands].map(jsonFile),
    jsonFile,
  );
  return {
    target,
    stored: stored[0],
    blueprints: sharing,
    operands,
    hidden: listed === 'forbidden' ? [ALL_OPERANDS] : request.unreadable,
    request: { ...request, context: request.context.filter(({ path }) => path !== target.id) },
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

export function configMapWith({ target: { name, namespace }, stored }: Snapshot, data: Data): ConfigMap {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, ...stored, data };
}

/** The request for the cluster with `edits` made. Its first context file is the configuration. */
export function requestWith(snapshot: Snapshot, edits: Data): Request {
  const { request } = snapshot;
  return {
    ...request,
    context: [yamlFile(configMapWith(snapshot, editedData(snapshot, edits))), ...(request.context ?? [])],
  };
}
