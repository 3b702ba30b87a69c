// The kinds that the plugin reads and writes.

import type { BlueprintStatus, OperandStatus, PodPolicyStatus } from '@fitout/ui/core/types.ts';
import type { K8sModel, K8sResourceCommon } from '../console.ts';

export type Resource = K8sResourceCommon & { metadata: { name: string } };
export type Blueprint = Resource & {
  spec: { files?: Record<string, string>; parameters?: Record<string, { description?: string; default?: unknown }> };
  status?: BlueprintStatus;
};
export type PodPolicy = Resource & {
  spec: { mode: string; restart?: boolean; trust?: { sources?: { inline?: string }[] } };
  status?: PodPolicyStatus;
};
export type Operand = Resource & {
  metadata: { namespace: string };
  spec: { blueprint: string };
  status?: OperandStatus;
};

/** What gives pods their images and CAs. */
export type Subject = Operand | PodPolicy;

export const isPolicy = (resource: Resource): resource is PodPolicy => resource.kind === 'PodPolicy';

interface Container {
  name: string;
  image?: string;
}

export type Workload = Resource & {
  spec?: {
    selector?: { matchLabels?: Record<string, string> };
    template?: {
      metadata?: Partial<Resource['metadata']>;
      spec?: { containers?: Container[]; initContainers?: Container[] };
    };
  };
};

export function model(apiGroup: string | undefined, apiVersion: string, kind: string, namespaced: boolean): K8sModel {
  return {
    apiGroup,
    apiVersion,
    kind,
    namespaced,
    plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`,
    abbr: '',
    label: kind,
    labelPlural: `${kind}s`,
  };
}

export const OperandModel = model('fitout.dev', 'v1alpha1', 'Operand', true);
export const BlueprintModel = model('fitout.dev', 'v1alpha1', 'Blueprint', false);
export const PodPolicyModel = model('fitout.dev', 'v1alpha1', 'PodPolicy', false);
export const PodModel = model(undefined, 'v1', 'Pod', true);
export const NamespaceModel = model(undefined, 'v1', 'Namespace', false);
export const ConfigMapModel = model(undefined, 'v1', 'ConfigMap', true);
export const AccessReviewModel = model('authorization.k8s.io', 'v1', 'SelfSubjectAccessReview', false);

export const OPERAND = { group: 'fitout.dev', version: 'v1alpha1', kind: 'Operand' };
export const POD_POLICY = { ...OPERAND, kind: 'PodPolicy' };

/** How the console's addresses name the kind. */
const OPERAND_REFERENCE = 'fitout.dev~v1alpha1~Operand';
export const POD_POLICIES_PATH = '/k8s/cluster/fitout.dev~v1alpha1~PodPolicy';

export const operandsPath = (namespace?: string): string =>
  `/k8s/${namespace ? `ns/${namespace}` : 'all-namespaces'}/${OPERAND_REFERENCE}`;

export function idOf({ apiVersion = '', kind = '', metadata }: Resource): string {
  const group = apiVersion.split('/').at(-2) ?? '';
  return `${group}/${kind}/${metadata.namespace ?? ''}/${metadata.name}`;
}

export const keyOf = ({ metadata }: Operand): string => `${metadata.namespace}/${metadata.name}`;

/** The HTTP status of one of the console's errors. */
export const statusOf = (error: unknown): number | undefined => (error as { code?: number } | undefined)?.code;

export const policyEditorPath = ({ metadata }: PodPolicy): string =>
  `${POD_POLICIES_PATH}/${metadata.name}/configuration`;

export const configurationPath = (blueprint: string): string =>
  `/fitout/configuration?blueprint=${encodeURIComponent(blueprint)}`;

/** `managedFields` are often half of an object, and the core reads none. */
export const withoutManagedFields = <T extends Resource>(object: T, metadata?: object): T => ({
  ...object,
  metadata: { ...object.metadata, ...metadata, managedFields: undefined },
});
