// `fitout diff DUMP MANIFESTS`, with what a real API server has stored.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandLine } from './harness/command-line.js';
import { object, workload } from './harness/objects.js';
import { World } from './harness/world.js';

const world = World.shared();
const { file, fitout, token } = commandLine(world);

test("a real dump differs from manifests only in what the objects' author has written", async () => {
  await token();
  await world.namespace('dumped');
  const kubectl = (...args) => world.plane.kubectl(['-n', 'dumped', ...args]);
  const size = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const web = workload('Deployment', 'dumped/web');
  delete web.spec.replicas;
  const others = [
    object('Service', 'dumped/web', { spec: { type: 'NodePort', ports: [{ port: 80 }] } }),
    object('PersistentVolumeClaim', 'dumped/data', { spec: size }),
  ];
  const manifests = file(web, ...others);
  await kubectl('create', '-f', manifests);
  await kubectl('rollout', 'restart', 'deployment/web');
  await kubectl('scale', 'deployment/web', '--replicas=2');
  await kubectl('patch', 'pvc/data', '-p', '{"spec": {"storageClassName": "fast"}}');
  const changes = async (...flags) => {
    const dump = world.plane.file('dump.yaml', await kubectl('get', '-f', manifests, '-o', 'yaml', ...flags));
    const { changed, diagnostics } = JSON.parse((await fitout(['diff', dump, manifests, '-o', 'json'])).stdout);
    return [
      ...diagnostics,
      ...changed.flatMap(({ diff }) => diff.match(/^[-+].*/gm).map((it) => it.replace(/ /g, ''))),
    ];
  };
  assert.deepEqual([await changes(), await changes('--show-managed-fields')], [[], []]);
  await kubectl('set', 'env', 'deployment/web', 'A=a', '--field-manager=kubectl-create');
  await kubectl('set', 'env', 'deployment/web', 'B=b', '--field-manager=another');
  const variables = (await changes('--show-managed-fields')).filter((line) => /name:[AB]$/.test(line));
  assert.deepEqual(variables, ['--name:A']);
});
