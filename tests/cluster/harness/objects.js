// The small application that the controller's tests and benchmark install.

export const STARTER = 'registry.example/starter:2.25.3';
export const REMOTE = 'registry.example/remote:2.25.3';

export const KINDS = {
  Blueprint: ['/apis/fitout.dev/v1alpha1', 'blueprints'],
  ClusterRole: ['/apis/rbac.authorization.k8s.io/v1', 'clusterroles'],
  ClusterRoleBinding: ['/apis/rbac.authorization.k8s.io/v1', 'clusterrolebindings'],
  ConfigMap: ['/api/v1', 'configmaps'],
  ControllerRevision: ['/apis/apps/v1', 'controllerrevisions'],
  CronJob: ['/apis/batch/v1', 'cronjobs'],
  CustomResourceDefinition: ['/apis/apiextensions.k8s.io/v1', 'customresourcedefinitions'],
  DaemonSet: ['/apis/apps/v1', 'daemonsets'],
  Deployment: ['/apis/apps/v1', 'deployments'],
  Inventory: ['/apis/fitout.dev/v1alpha1', 'inventories'],
  Job: ['/apis/batch/v1', 'jobs'],
  MutatingWebhookConfiguration: ['/apis/admissionregistration.k8s.io/v1', 'mutatingwebhookconfigurations'],
  Namespace: ['/api/v1', 'namespaces'],
  NetworkPolicy: ['/apis/networking.k8s.io/v1', 'networkpolicies'],
  Notebook: ['/apis/example.com/v1', 'notebooks'],
  Operand: ['/apis/fitout.dev/v1alpha1', 'operands'],
  PersistentVolume: ['/api/v1', 'persistentvolumes'],
  PersistentVolumeClaim: ['/api/v1', 'persistentvolumeclaims'],
  Pod: ['/api/v1', 'pods'],
  PodPolicy: ['/apis/fitout.dev/v1alpha1', 'podpolicies'],
  ReplicaSet: ['/apis/apps/v1', 'replicasets'],
  Role: ['/apis/rbac.authorization.k8s.io/v1', 'roles'],
  RoleBinding: ['/apis/rbac.authorization.k8s.io/v1', 'rolebindings'],
  Secret: ['/api/v1', 'secrets'],
  Service: ['/api/v1', 'services'],
  ServiceAccount: ['/api/v1', 'serviceaccounts'],
  StatefulSet: ['/apis/apps/v1', 'statefulsets'],
};

export const collectionOf = (kind) => KINDS[kind].join('/');

export function pathOf(kind, key) {
  const [base, plural] = KINDS[kind];
  const [name, namespace] = key.split('/').reverse();
  return [base, ...(namespace ? ['namespaces', namespace] : []), plural, name].join('/');
}

export function object(kind, key, fields, metadata) {
  const [name, namespace] = key.split('/').reverse();
  return {
    apiVersion: KINDS[kind][0].replace(/^\/apis?\//, ''),
    kind,
    metadata: { name, namespace, ...metadata },
    ...fields,
  };
}

export const configMap = (key, data, labels) => object('ConfigMap', key, { data }, { labels });

export const operand = (key, name, spec) => object('Operand', key, { spec: { blueprint: name, ...spec } });

export const claim = (key) =>
  object('PersistentVolumeClaim', key, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });

/** The object as an operator makes it for `owner`, which has been read from the cluster. */
export function ownedBy({ apiVersion, kind, metadata: { name, uid } }, made) {
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
  return { ...made, metadata: { ...made.metadata, ownerReferences } };
}

/** `pod` is laid over its pod's spec, and `spec` over its own. */
export function workload(kind, key, pod, spec) {
  const labels = { app: key.split('/').at(-1) };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: STARTER }], ...pod } };
  return object(kind, key, { spec: { selector: { matchLabels: labels }, template, ...spec } });
}

/** It is due only on a leap day, so a test makes its Jobs by hand. */
export function cronJob(key) {
  const { template } = workload('Job', key, { restartPolicy: 'Never' }).spec;
  return object('CronJob', key, { spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: { template } } } });
}

export const imageOf = (pod) => pod.spec.containers[0].image;

export const isReady = (pod) =>
  (pod.status.conditions ?? []).some(({ type, status }) => type === 'Ready' && status === 'True');

/** A CRD that takes any fields. */
export function crd(group, kind, scope = 'Namespaced', version = 'v1') {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group,
    scope,
    names: { kind, plural },
    versions: [{ name: version, served: true, storage: true, schema }],
  };
  return object('CustomResourceDefinition', `${plural}.${group}`, { spec });
}

export function withStatus(definition) {
  definition.spec.versions[0].subresources = { status: {} };
  return definition;
}

/** An account in the system namespace that has a ClusterRole, and that the controller may impersonate. */
export function account(name, clusterRole) {
  const bind = (kind, role, subject) => ({
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: role },
    subjects: [{ kind: 'ServiceAccount', namespace: 'fitout-system', name: subject }],
  });
  const rules = [{ apiGroups: [''], resources: ['serviceaccounts'], resourceNames: [name], verbs: ['impersonate'] }];
  return [
    object('ServiceAccount', `fitout-system/${name}`),
    object('ClusterRoleBinding', name, bind('ClusterRole', clusterRole, name)),
    object('Role', `fitout-system/${name}`, { rules }),
    object('RoleBinding', `fitout-system/${name}`, bind('Role', name, 'fitout-controller')),
  ];
}

export const FILES = {
  'server.yaml': `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: \${fitout.name}
spec:
  replicas: \${fitout.parameters.replicas}
  selector:
    matchLabels: {app: "\${fitout.name}"}
  template:
    metadata:
      labels: {app: "\${fitout.name}"}
    spec:
      containers: [{name: app, image: placeholder}]
---
apiVersion: v1
kind: Service
metadata:
  name: \${fitout.name}
spec:
  selector: {app: "\${fitout.name}"}
  ports: [{port: 80}]
`,
  'policy.yaml': `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: \${fitout.name}
spec:
  podSelector: {}
  ingress: [{from: [{podSelector: {}}]}]
`,
};

/** `extra` is more manifests, as objects or as text. The rest is laid over the spec. */
export function blueprint(name, { extra, ...spec } = {}) {
  const more = Array.isArray(extra) ? extra.map((manifest) => JSON.stringify(manifest)).join('\n---\n') : extra;
  return object('Blueprint', name, {
    spec: {
      version: '2.25.3',
      images: { starter: STARTER, remote: REMOTE },
      allowedNamespaces: [`${name}-*`],
      parameters: { replicas: { type: 'integer', default: 1 } },
      trust: { sources: [{ configMap: 'platform-ca', optional: true }], privateOnly: true },
      components: [
        { name: 'server', manifests: ['server.yaml'], containers: { app: { name: 'starter', choices: ['remote'] } } },
        { name: 'policy', manifests: ['policy.yaml'], when: { featureFlags: ['enableNetworkPolicy'] } },
        ...(more ? [{ name: 'extra', manifests: ['extra.yaml'] }] : []),
      ],
      files: { ...FILES, ...(more && { 'extra.yaml': more }) },
      ...spec,
    },
  });
}
