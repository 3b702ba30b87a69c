// What each release stored. A record is a folder that is named after the release's commit.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/lib/tools.js';
import { collectionOf } from '../cluster/harness/objects.js';

export const RECORDS_DIR = join(root, 'tests/released');

/** Each kind that is recorded, with where etcd keeps it. Owners come before their dependents. */
const PREFIXES = {
  CustomResourceDefinition: 'apiextensions.k8s.io/customresourcedefinitions',
  Namespace: 'namespaces',
  ServiceAccount: 'serviceaccounts',
  ClusterRole: 'clusterroles',
  ClusterRoleBinding: 'clusterrolebindings',
  Role: 'roles',
  RoleBinding: 'rolebindings',
  Blueprint: 'fitout.dev/blueprints',
  Notebook: 'example.com/notebooks',
  Operand: 'fitout.dev/operands',
  PodPolicy: 'fitout.dev/podpolicies',
  MutatingWebhookConfiguration: 'mutatingwebhookconfigurations',
  ConfigMap: 'configmaps',
  Secret: 'secrets',
  PersistentVolumeClaim: 'persistentvolumeclaims',
  Service: 'services/specs',
  NetworkPolicy: 'networkpolicies',
  Deployment: 'deployments',
  ReplicaSet: 'replicasets',
  Pod: 'pods',
};

export const keyOf = ({ metadata: { namespace, name } }) => (namespace ? `${namespace}/${name}` : name);

/** `cluster.jsonl` has one object a line. */
export const records = readdirSync(RECORDS_DIR)
  .filter((name) => /^[0-9a-f]{7}$/.test(name))
  .map((commit) => {
    const dir = join(RECORDS_DIR, commit);
    const lines = readFileSync(join(dir, 'cluster.jsonl'), 'utf8').trimEnd().split('\n');
    return { commit, dir, objects: lines.map((line) => JSON.parse(line)) };
  });

export async function dump(plane) {
  const objects = [];
  for (const kind of Object.keys(PREFIXES)) {
    const { apiVersion, items = [] } = (await plane.get(collectionOf(kind))) ?? {};
    for (const item of items) {
      const metadata = { ...item.metadata, resourceVersion: undefined };
      // A Deployment's status has a deadline that would pass. Its controller works the rest out again.
      objects.push({ apiVersion, kind, ...item, metadata, ...(kind === 'Deployment' && { status: {} }) });
    }
  }
  return objects;
}

export async function restore(plane, objects) {
  for (const object of objects) await plane.store(`${PREFIXES[object.kind]}/${keyOf(object)}`, object);
}
