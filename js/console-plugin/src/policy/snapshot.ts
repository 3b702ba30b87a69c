// A PodPolicy's configuration, and every pod that an edit of it could concern.

import { jsonFile, yamlFile } from '../cluster/files.ts';
import { getOne, listAll, orForbidden, systemNamespace, type Cluster } from '../cluster/inputs.ts';
import {
  ConfigMapModel,
  model,
  NamespaceModel,
  PodModel,
  PodPolicyModel,
  type ConfigMap,
  type PodPolicy,
} from '../cluster/models.ts';
import { configMapWith, type Taken } from '../configuration/snapshot.ts';
import { listFile } from './population.ts';

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => model('apps', 'v1', kind, true));

export const configMapOf = ({ metadata, spec }: PodPolicy): string => spec.configMap ?? `${metadata.name}-config`;

export async function takePolicySnapshot(policyName: string, cluster: Cluster): Promise<Taken> {
  const [policies, namespace] = await Promise.all([listAll<PodPolicy>(PodPolicyModel), systemNamespace()]);
  const policy = policies.find(({ metadata }) => metadata.name === policyName);
  if (!policy) throw new Error(`there is no PodPolicy ${policyName}`);
  const name = configMapOf(policy);
  const target = {
    id: `/ConfigMap/${namespace}/${name}`,
    version: 'v1',
    group: '',
    kind: 'ConfigMap',
    namespace,
    name,
  };
  const found = await getOne<ConfigMap>(ConfigMapModel, name, namespace);
  if (found === 'forbidden') return { hidden: [target.id] };

  const lists = await Promise.all(
    [NamespaceModel, PodModel, ...WORKLOADS].map(async (kind) => ({ kind, items: await orForbidden(listAll(kind)) })),
  );
  const hidden = lists.filter(({ items }) => items === 'forbidden');
  if (hidden.length > 0) return { hidden: hidden.map(({ kind }) => `${kind.apiGroup ?? ''}/${kind.kind}//*`) };

  const sharing = policies.filter((other) => configMapOf(other) === name);
  const dump = [
    ...lists.flatMap(({ kind, items }) => (items === 'forbidden' ? [] : [listFile(kind, items)])),
    ...policies.filter((other) => !sharing.includes(other)).map(jsonFile),
  ];
  const [gather, files, [stored]] = [cluster(jsonFile), sharing.map(jsonFile), found];
  return {
    target,
    stored,
    users: sharing.map(({ metadata }) => metadata.name),
    isForPolicy: true,
    operands: [],
    seesOperands: true,
    running: await gather(files, [yamlFile(configMapWith({ target, stored }, stored?.data ?? {})), ...dump]),
    requestWith: (configuration) => gather(files, [configuration, ...dump]),
  };
}
