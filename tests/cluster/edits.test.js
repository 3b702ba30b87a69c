// Random edits of built-in kinds. For each, `fitout diff` must foretell what a real API server then does.
// FITOUT_EDITS and FITOUT_SEED run more of them, or others.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, before, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { fitout } from '../hosts/hosts.js';
import { CLUSTER_SCOPED, NAMESPACED } from './edits/others.js';
import { METADATA, WORKLOADS } from './edits/pods.js';
import { ControlPlane } from './harness/control-plane.js';
import { eventually } from './harness/processes.js';

const EDITS = Number(process.env.FITOUT_EDITS ?? 1000);
const SEED = process.env.FITOUT_SEED ?? '1';
const KINDS = [...WORKLOADS, ...WORKLOADS, ...WORKLOADS, ...NAMESPACED, ...CLUSTER_SCOPED];

/** Values that the server chooses or its admission adds, and that no manifest can therefore foresee. */
const ASSIGNED =
  /^metadata\.(name|uid|res|man|gen|fin|annotations)|^status|clusterIP|[nN]odePort|controller-uid|job-name/;
const ADMITTED = /tolerations|volumes|volumeMounts|appArmorProfile/;

let plane;
before(async () => {
  plane = await ControlPlane.borrow({ controllerManager: false });
  const core = (kind, name, namespace) => ({ apiVersion: 'v1', kind, metadata: { name, namespace } });
  await eventually(() =>
    plane.apply([
      core('Namespace', 'limited'),
      core('Namespace', 'quotas'),
      ...['default', 'one', 'two'].map((name) => core('ServiceAccount', name, 'default')),
      {
        ...core('StorageClass', 'expandable'),
        apiVersion: 'storage.k8s.io/v1',
        provisioner: 'a',
        allowVolumeExpansion: true,
      },
    ]),
  );
});
after(() => plane?.stop());

/** Gives a function that picks an item. Each edit has its own, so that their order does not matter. */
function picker(number) {
  let draws = 0;
  const draw = () => createHash('sha256').update(`${SEED} ${number} ${draws++}`).digest().readUInt32BE();
  return (items) => items[draw() % items.length];
}

function withField(object, keys, value) {
  const copy = structuredClone(object);
  let parent = copy;
  for (const [depth, key] of keys.slice(0, -1).entries())
    parent = parent[key] ??= /^\d+$/.test(keys[depth + 1]) ? [] : {};
  parent[keys.at(-1)] = value;
  return JSON.parse(JSON.stringify(copy));
}

function* fieldsOf(value, keys = []) {
  yield [keys, value];
  if (value === null || typeof value !== 'object') return;
  for (const [key, child] of Object.entries(value)) yield* fieldsOf(child, [...keys, key]);
}

/** A field that the server stored and the manifest does not have, so that the test needs no list of defaults. */
function filledInField(manifest, stored, pick) {
  const isForeseeable = ([keys]) =>
    !ASSIGNED.test(keys.join('.')) && !(stored.kind === 'Pod' && ADMITTED.test(keys.join('.')));
  const isMissing = ([keys]) => keys.reduce((parent, key) => parent?.[key], manifest) === undefined;
  const all = [...fieldsOf(stored)];
  const holdsOnlyForeseeable = ([keys, value]) => [...fieldsOf(value, keys)].every(isForeseeable);
  const isInMissingItem = ([keys]) =>
    keys.some((key, depth) => /^\d+$/.test(key) && isMissing([keys.slice(0, depth + 1)]));
  return pick(all.filter((field) => isMissing(field) && holdsOnlyForeseeable(field) && !isInMissingItem(field)));
}

/** What the server keeps of a manifest, without its own records. */
function content({ metadata: { labels, annotations }, ...object }) {
  return { ...object, status: undefined, labels, annotations };
}

/** Whether its controller replaces pods. `forecast.test.js` checks these rules against the controllers themselves. */
function replacesPods(old, next) {
  if (next.kind === 'Pod') return old.spec.containers[0].image !== next.spec.containers[0].image;
  if (!['Deployment', 'StatefulSet', 'DaemonSet'].includes(next.kind)) return false;
  const [first, second] = [old, next].map(({ spec }) => {
    const text = JSON.stringify(spec.template);
    return next.kind === 'StatefulSet'
      ? text
      : text.replaceAll('"1073741824"', '"1Gi"').replaceAll('"500e-3"', '"500m"');
  });
  return first !== second && next.spec.updateStrategy?.type !== 'OnDelete';
}

/** Stores the old version, in the state that it has once it is in use. Undefined when it is not valid. */
async function install(path, manifest) {
  if ((await apply(path, manifest)).status >= 300) return undefined;
  if (manifest.kind === 'PersistentVolumeClaim') {
    const status = { phase: 'Bound', capacity: manifest.spec.resources.requests };
    await plane.call('PATCH', `${path}/status`, { status });
  }
  if (manifest.kind === 'CustomResourceDefinition') {
    const isEstablished = ({ type, status }) => type === 'Established' && status === 'True';
    await eventually(async () => (await plane.get(path)).status.conditions?.some(isEstablished) ?? false);
  }
  return plane.get(path);
}

function apply(path, manifest, query = '') {
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  return plane.request('PATCH', `${path}?fieldManager=test&force=true${query}`, manifest, { headers });
}

/** Makes one edit on the server. Undefined when either version is not valid even for a new object. */
async function edit(number) {
  const pick = picker(number);
  const entry = KINDS[number % KINDS.length];
  const [names, body, ...groups] = entry;
  const [apiVersion, resource, kind] = names.split(' ');
  const namespace = CLUSTER_SCOPED.includes(entry)
    ? undefined
    : ({ LimitRange: 'limited', ResourceQuota: 'quotas' }[kind] ?? 'default');
  const build = (name, fields) => {
    const { metadata, ...rest } = typeof body === 'function' ? body(name) : body;
    const base = { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest };
    return fields.reduce((object, [keys, value]) => withField(object, keys, value), base);
  };
  const pathOf = ({ metadata }) =>
    [
      apiVersion === 'v1' ? '/api' : '/apis',
      apiVersion,
      ...(namespace ? ['namespaces', namespace] : []),
      resource,
      metadata.name,
    ].join('/');
  const group = pick(groups);
  const choose = ([path, ...values]) => [path.split('.'), pick(values)];
  const edited = Array.from({ length: pick([1, 1, 2]) }, () => pick(pick([group, group, group, group, METADATA])));
  const oldFields = [...Array.from({ length: pick([0, 1, 3]) }, () => pick(group)), ...edited].map(choose);
  const old = build(`e${number}`, oldFields);
  const first = await install(pathOf(old), old);
  if (!first) return undefined;
  const filledIn = pick([true, false, false, false, false]) && filledInField(old, first, pick);
  const newFields = [...oldFields, ...(filledIn ? [filledIn] : edited.map(choose))];
  const next = build(`e${number}`, newFields);
  if (isDeepStrictEqual(old, next)) return undefined;

  const twin = build(`twin${number}`, newFields);
  if ((await apply(pathOf(twin), twin, '&dryRun=All')).status >= 300) return undefined;

  const answer = await apply(pathOf(next), next);
  const id = [apiVersion.split('/').at(-2), kind, namespace, old.metadata.name].join('/');
  const result = { id, old, next, oldFields, edited: newFields.slice(oldFields.length) };
  if (answer.status < 300) {
    const second = JSON.parse(answer.text);
    const isSame = isDeepStrictEqual(content(first), content(second));
    return { ...result, outcome: isSame ? 'unchanged' : replacesPods(first, second) ? 'restart' : 'changed' };
  }
  return { ...result, outcome: 'refused', why: JSON.parse(answer.text).message.slice(0, 200) };
}

/** One run of the command for all edits, with each manifest on every second line. */
function forecasts(edits) {
  const [old, next] = ['old', 'next'].map((side) =>
    plane.file(`${side}.yaml`, edits.map((edit) => `---\n${JSON.stringify(edit[side])}\n`).join('')),
  );
  const diff = JSON.parse(fitout(['diff', old, next, '--summary', '-o', 'json']).stdout);
  assert.deepEqual(
    diff.diagnostics.filter(({ severity }) => severity === 'error'),
    [],
  );
  assert.deepEqual([diff.added, diff.removed], [[], []]);
  const refused = new Set(diff.diagnostics.filter(({ code }) => code === 'change-immutable').map(({ line }) => line));
  const [restarts, changed] = [diff.restarts, diff.changed].map((list) => new Set(list.map(({ id }) => id)));
  return edits.map(({ id }, index) => {
    if (refused.has(2 * index + 2)) return 'refused';
    if (restarts.has(id)) return 'restart';
    return changed.has(id) ? 'changed' : 'unchanged';
  });
}

test(`the forecast of each of ${EDITS} random edits is what the API server does`, async (t) => {
  const edits = [];
  for (let next = 0; edits.length < EDITS; next += KINDS.length) {
    edits.push(...(await Promise.all(KINDS.map((_, offset) => edit(next + offset)))).filter(Boolean));
  }
  const forecast = forecasts(edits);
  const describe = (fields) => fields.map(([keys, value]) => `${keys.join('.')}=${JSON.stringify(value)}`).join(' ');
  const wrong = edits.flatMap(({ id, outcome, oldFields, edited, why = '' }, index) =>
    forecast[index] === outcome
      ? []
      : `${id} is ${outcome}, not ${forecast[index]}: ${describe(oldFields)} -> ${describe(edited)} ${why}`,
  );
  assert.ok(wrong.length === 0, `${wrong.length} wrong:\n${wrong.join('\n')}`);
  for (const outcome of ['unchanged', 'changed', 'restart', 'refused']) {
    const count = edits.filter((edit) => edit.outcome === outcome).length;
    t.diagnostic(`${count} ${outcome}`);
    assert.ok(count >= EDITS / 25, `only ${count} edits are ${outcome}`);
  }
  assert.equal(new Set(edits.map(({ old }) => old.kind)).size, new Set(KINDS.map(([names]) => names)).size);
});
