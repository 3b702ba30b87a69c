// What the plugin's tests find in the cluster.

import { SYSTEM } from '../cluster/harness/fitout.js';
import { blueprint, configMap, operand } from '../cluster/harness/objects.js';
import { eventually } from '../cluster/harness/processes.js';
import { makeAuthority } from '../support/authority.js';

export const CONFIG = `${SYSTEM}/llama-config`;
export const PINNED = 'registry.example/starter:pinned';
export const CA_NAME = 'Proxy CA <img src=x>';

/** One that applies, and one that has lapsed. */
export const OVERRIDES = `starter:
  - version: "2.25"
    image: registry.example/starter:2.25.4
    reason: CVE-2026-1234
remote-2.24: registry.example/remote:2.24.9
`;

/** Only with its flag on does a plan read the ConfigMap that it names. */
const TUNING = `apiVersion: v1
kind: ConfigMap
metadata:
  name: \${fitout.name}-tuning
  annotations: {fitout.dev/data-from: tuning}
data:
  threads: as-shipped
`;

const RBAC = 'rbac.authorization.k8s.io';

const binding = (kind, metadata, role, [namespace, name]) => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata,
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
  subjects: [{ kind: 'ServiceAccount', namespace, name }],
});

/** The API server authorises from a cache, which a new role or binding reaches a little later. */
function granted(plane, key, resourceAttributes) {
  const spec = { user: `system:serviceaccount:${key.replace('/', ':')}`, resourceAttributes };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  return eventually(async () => (await plane.call('POST', path, { spec })).status.allowed);
}

/** Gives the token of an account, `NAMESPACE/NAME`, after granting it `rules` in the whole cluster. */
export async function userWith({ plane }, key, rules) {
  const [namespace, name] = key.split('/');
  await plane.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } },
    { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name }, rules },
    binding('ClusterRoleBinding', { name }, name, [namespace, name]),
  ]);
  for (const { apiGroups, resources, verbs } of rules)
    await granted(plane, key, { group: apiGroups[0], resource: resources[0], verb: verbs[0] });
  return plane.tokenFor(namespace, name);
}

export async function populate(world) {
  const metrics = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: '${fitout.name}-metrics', annotations: { 'capability.openshift.io/name': 'Metrics' } },
  };
  const spec = {
    extra: [metrics],
    capabilities: {
      known: [
        { name: 'Metrics', default: true },
        { name: 'Tracing', default: false },
      ],
    },
  };
  const { components, files } = blueprint('llama', spec).spec;
  components[0].containers.app.pinnable = true;
  components.push({ name: 'tuning', manifests: ['tuning.yaml'], when: { featureFlags: ['enableTuning'] } });
  files['tuning.yaml'] = TUNING;

  for (const name of ['llama-a', 'llama-b', 'llama-c']) await world.namespace(name);
  const pem = makeAuthority(CA_NAME, 20).certificate + makeAuthority('Example Root CA').certificate;
  await world.put(
    configMap(CONFIG, { 'image-overrides': OVERRIDES }),
    configMap(`${SYSTEM}/tuning`, { threads: 'from-the-cluster' }),
    configMap('llama-a/corp-ca', { 'ca-bundle.crt': pem }),
  );
  const trust = { sources: [{ configMap: 'corp-ca' }] };
  const operands = {
    'llama-a/chat': { trust },
    'llama-a/remote': { containers: { app: { name: 'remote' } } },
    'llama-b/chat': {},
    'llama-b/pinned': { containers: { app: { image: PINNED } } },
  };
  await world.install('llama', operands, { ...spec, components, files });
  await world.put(operand('llama-c/stuck', 'llama', { trust }));
  await world.condition('llama-c/stuck', 'Stalled');

  const tenant = await userWith(world, 'llama-a/tenant', []);
  await world.plane.apply(
    binding('RoleBinding', { namespace: 'llama-a', name: 'tenant' }, 'view', ['llama-a', 'tenant']),
  );
  await granted(world.plane, 'llama-a/tenant', {
    namespace: 'llama-a',
    group: 'fitout.dev',
    resource: 'operands',
    verb: 'list',
  });
  await world.controller.idle();
  return { tenant };
}
