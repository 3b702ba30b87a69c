// The manifests in deploy/, which every install form is made from.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { root, tool } from './tools.js';

/**
 * @typedef {object} Manifest
 * @property {string} apiVersion
 * @property {string} kind
 * @property {{ name: string, namespace?: string, labels?: object, annotations?: object }} metadata
 * @property {unknown} [spec]
 * @property {object[]} [rules]
 * @property {{ kind: string, name: string }} [roleRef]
 * @property {{ name: string }[]} [subjects]
 */

/** @param {string} text */
export const parse = (text) => /** @type {Manifest[]} */ (loadAll(text).filter(Boolean));

/** @param {string} path Under deploy/. */
export const read = (path) => parse(readFileSync(join(root, 'deploy', path), 'utf8'));

/** @param {object[]} objects */
export const print = (objects) => objects.map((it) => dump(it, { lineWidth: -1, noRefs: true })).join('---\n');

/** @param {string} folder Under deploy/. */
const build = (folder) =>
  parse(execFileSync(tool('kustomize'), ['build', join(root, 'deploy', folder)], { encoding: 'utf8' }));

/** Each can be installed alone, beside the namespace and the CRDs. The rights for OpenShift do no harm elsewhere. */
export function parts() {
  const base = build('openshift');
  const [namespace, crds] = ['Namespace', 'CustomResourceDefinition'].map((kind) =>
    base.filter((it) => it.kind === kind),
  );
  return {
    namespace: namespace ?? [],
    crds: crds ?? [],
    controller: base.filter((it) => !namespace?.includes(it) && !crds?.includes(it)),
    admission: build('admission'),
    console: build('console'),
    monitoring: build('monitoring'),
  };
}

/** The text of each file in deploy/chart/files, by its path. */
export function chartFiles() {
  const files = Object.entries(parts()).filter(([name]) => name !== 'namespace');
  const head = '# Written by `npm run chart`. Do not edit.\n';
  return new Map(
    files.map(([name, objects]) => [join(root, `deploy/chart/files/${name}.yaml`), head + print(objects)]),
  );
}
