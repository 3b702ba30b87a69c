// The manifests, rearranged as an OLM bundle.

import { read } from './manifests.js';

/** @import { Manifest } from './manifests.js' */
/** @typedef {{ template: { spec: { containers: { image: string, args?: string[], name: string }[] } } }} DeploymentSpec */
/** @typedef {{ names: { kind: string }, versions: { name: string, schema: { openAPIV3Schema: { description: string } } }[] }} CrdSpec */

const PACKAGE = 'fitout';

/** The labels of the bundle's image are the same. */
export const BUNDLE_ANNOTATIONS = {
  'operators.operatorframework.io.bundle.mediatype.v1': 'registry+v1',
  'operators.operatorframework.io.bundle.manifests.v1': 'manifests/',
  'operators.operatorframework.io.bundle.metadata.v1': 'metadata/',
  'operators.operatorframework.io.bundle.package.v1': PACKAGE,
  'operators.operatorframework.io.bundle.channels.v1': 'alpha',
  'operators.operatorframework.io.bundle.channel.default.v1': 'alpha',
  'com.redhat.openshift.versions': 'v4.20',
};

/** OLM makes these from the ClusterServiceVersion, or `fitout-admission` does. */
const IMPLIED = ['ServiceAccount', 'Role', 'RoleBinding', 'ClusterRoleBinding', 'Deployment'];
const CREATED = ['MutatingWebhookConfiguration', 'Secret'];

/**
 * What each account is granted by one kind of binding.
 * @param {Manifest[]} objects
 * @param {string} kind
 */
function permissions(objects, kind) {
  /** @type {Map<string, object[]>} */
  const rules = new Map();
  for (const { roleRef, subjects = [] } of objects.filter((it) => it.kind === kind)) {
    const role = objects.find((it) => it.kind === roleRef?.kind && it.metadata.name === roleRef.name);
    for (const { name } of subjects) rules.set(name, [...(rules.get(name) ?? []), ...(role?.rules ?? [])]);
  }
  return [...rules].map(([serviceAccountName, rules]) => ({ serviceAccountName, rules }));
}

/** @param {Manifest} crd */
function owned({ metadata, spec }) {
  const { names, versions } = /** @type {CrdSpec} */ (spec);
  return versions.map(({ name, schema }) => ({
    name: metadata.name,
    version: name,
    kind: names.kind,
    displayName: names.kind,
    description: schema.openAPIV3Schema.description,
  }));
}

/**
 * @param {Manifest[]} objects
 * @param {string} version
 * @param {string[]} architectures Those that every image has.
 */
function clusterServiceVersion(objects, version, architectures) {
  const [written] = read('olm/cluster-service-version.yaml');
  const name = `${PACKAGE}.v${version}`;
  const deployments = objects
    .filter(({ kind }) => kind === 'Deployment')
    .map(({ metadata, spec }) => ({
      name: metadata.name,
      label: metadata.labels,
      spec: /** @type {DeploymentSpec} */ (structuredClone(spec)),
    }));
  const containers = deployments.flatMap(({ spec }) => spec.template.spec.containers);
  const admission = containers.find((container) => container.name === 'admission');
  admission?.args?.push(`--owned-by=olm.owner=${name},olm.owner.namespace=$(POD_NAMESPACE)`);
  const images = [...new Set(containers.map(({ image }) => image))];
  const strategy = {
    deployments,
    permissions: permissions(objects, 'RoleBinding'),
    clusterPermissions: permissions(objects, 'ClusterRoleBinding'),
  };
  const annotations = { ...written?.metadata.annotations, containerImage: admission?.image };
  // Without these, the catalogue offers an operator on amd64 alone.
  const labels = Object.fromEntries(architectures.map((it) => [`operatorframework.io/arch.${it}`, 'supported']));
  return {
    ...written,
    // Any earlier release can be upgraded to this one.
    metadata: { name, labels, annotations: { ...annotations, 'olm.skipRange': `<${version}` } },
    spec: {
      .../** @type {object} */ (written?.spec),
      version,
      customresourcedefinitions: {
        owned: objects.filter((it) => it.kind === 'CustomResourceDefinition').flatMap(owned),
      },
      install: { strategy: 'deployment', spec: strategy },
      relatedImages: images.map((image) => ({ name: /([^/:@]+)[:@][^/]*$/.exec(image)?.[1], image })),
    },
  };
}

/**
 * The objects of the folder `manifests`, by file name.
 * @param {Manifest[]} manifests All but the namespace.
 * @param {string} version
 * @param {string[]} architectures Those that every image has.
 */
export function bundleManifests(manifests, version, architectures) {
  const objects = [...manifests, ...read('olm/rbac.yaml')];
  // The manual has administrators bind the Blueprints' reader to their users, so that stays a role with a name.
  const isBound = (/** @type {string} */ name) =>
    name !== 'fitout-blueprint-reader' && objects.some(({ roleRef }) => roleRef?.name === name);
  const others = objects.filter(
    ({ kind, metadata }) =>
      ![...IMPLIED, ...CREATED].includes(kind) && !(kind === 'ClusterRole' && isBound(metadata.name)),
  );
  /** @type {Map<string, object>} */
  const files = new Map([
    [`${PACKAGE}.clusterserviceversion.yaml`, clusterServiceVersion(objects, version, architectures)],
  ]);
  for (const object of others) {
    const metadata = { ...object.metadata };
    delete metadata.namespace;
    files.set(`${metadata.name}.${object.kind.toLowerCase()}.yaml`, { ...object, metadata });
  }
  return files;
}
