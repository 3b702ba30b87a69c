// A PodPolicy over 200 Deployments that Helm owns: from Audit to a CA rotation, a bad hot-fix and its revert.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { configMap, object, workload } from './harness/objects.js';
import { MIRROR, Policies } from './harness/policies.js';
import { eventually, run } from './harness/processes.js';
import { story } from './harness/story.js';

const COUNT = 200;
const LIMIT = 20;
const SLOW = { timeout: 600_000, interval: 500 };
const MARKER = 'fitout.dev/rollout-revision';
const policies = Policies.shared(1);
const { world } = policies;
const step = story(() => policies.reset());

/** Every tenth opts out of the bundle, and the first thirty run another image. */
const CHART = `{{- range $i := until ${COUNT} }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-{{ $i }}}
spec:
  selector: {matchLabels: {app: app-{{ $i }}}}
  template:
    metadata:
      labels: {app: app-{{ $i }}}
      annotations: {fitout.dev/trust: "{{ ne (mod $i 10) 0 }}"}
    spec:
      containers:
        - name: app
          image: registry.example/{{ ternary "api" "web" (lt $i 30) }}:{{ ternary $.Values.tag "1" (eq $i 199) }}
{{- end }}`;

function helm(...args) {
  const { plane } = world;
  const homes = ['DATA', 'CACHE', 'CONFIG'].map((name) => [`HELM_${name}_HOME`, plane.file('helm')]);
  const env = { ...process.env, ...Object.fromEntries(homes) };
  return run('helm', [...args, '--kubeconfig', plane.kubeconfig, '-n', 'corp'], { env });
}

const SETTINGS = {
  ...MIRROR,
  'image-pull-secrets': '[pull]',
  proxy: 'httpsProxy: http://proxy.example:3128',
  policy: `rollout: {maxConcurrent: ${LIMIT}, soak: 1s}`,
};
const SPEC = { restart: true, trust: { sources: [{ configMap: 'corp-ca' }], privateOnly: true } };
const deployments = async () => (await world.plane.get('/apis/apps/v1/namespaces/corp/deployments')).items;
const marked = async (revision) =>
  (await deployments())
    .filter(({ spec }) => spec.template.metadata.annotations[MARKER] === revision)
    .map(({ metadata }) => metadata.name);
const imagesOf = async (name) =>
  (await policies.pods('corp'))
    .filter(({ metadata }) => metadata.labels.app === name)
    .map(({ spec }) => spec.containers[0].image);
const [first, second] = ['First', 'Second'].map((name) => makeAuthority(name).certificate);

step('under Audit, the status says what would change, and nothing does', async () => {
  mkdirSync(world.plane.file('chart/templates'), { recursive: true });
  world.plane.file('chart/Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
  world.plane.file('chart/templates/all.yaml', CHART);
  await policies.namespace('corp');
  await world.put(object('Service', 'corp/db', { spec: { ports: [{ port: 5432 }] } }));
  await helm('install', 'shop', world.plane.file('chart'), '--set-string=tag=1');
  await world.configure('corp', SETTINGS);
  await policies.authority('corp-ca', first);
  await policies.put('corp', { ...SPEC, mode: 'Audit' });
  const status = await policies.status('corp', 'Audited', ({ workloads }) => workloads.left === COUNT, SLOW);
  assert.equal(
    status.outdated[1].message,
    'image (app: registry.example/api:1 -> mirror.example/api:1), CA bundle, proxy, pull secrets; the PodPolicy only audits',
  );
  assert.equal((await world.get('MutatingWebhookConfiguration', 'fitout-admission')).webhooks, undefined);
  assert.deepEqual((await world.plane.get('/api/v1/namespaces/corp/configmaps')).items, []);
});

step('under Enforce, every pod gets the mirror, the CA and the proxy', async () => {
  const status = await policies.revise('corp', () => policies.put('corp', SPEC), 'RolledOut', SLOW);
  assert.deepEqual(status.workloads, { current: COUNT, waiting: 0, restarting: 0, failed: 0, left: 0 });
  const pods = await policies.pods('corp');
  assert.equal(pods.length, COUNT);
  for (const { metadata, spec } of pods) {
    const env = Object.fromEntries(spec.containers[0].env.map(({ name, value }) => [name, value]));
    assert.match(spec.containers[0].image, /^mirror\.example\//);
    assert.deepEqual(spec.imagePullSecrets, [{ name: 'pull' }]);
    assert.equal(env.HTTPS_PROXY, 'http://proxy.example:3128');
    assert.match(env.NO_PROXY, /,db,db\.corp(,|$)/);
    assert.equal('SSL_CERT_FILE' in env, metadata.annotations['fitout.dev/trust'] === 'true');
  }
  const { name } = pods.flatMap(({ spec }) => spec.volumes).find((it) => it.name === 'fitout-ca-bundle').configMap;
  const { immutable, data } = await world.get('ConfigMap', `corp/${name}`);
  assert.deepEqual([immutable, data['ca-bundle.crt']], [true, first]);
});

step('Helm upgrades and rolls back as before, and a server-side apply undoes nothing', async () => {
  const others = async () => (await deployments()).filter((it) => it.metadata.name !== 'app-199').map((it) => it.spec);
  const before = await others();
  await helm('upgrade', 'shop', world.plane.file('chart'), '--set-string=tag=2');
  await eventually(async () => assert.deepEqual(await imagesOf('app-199'), ['mirror.example/web:2']));
  await helm('rollback', 'shop');
  await eventually(async () => assert.deepEqual(await imagesOf('app-199'), ['mirror.example/web:1']));
  const input = await helm('get', 'manifest', 'shop');
  await world.plane.kubectl(['apply', '--server-side', '-n', 'corp', '-f', '-'], { input });
  assert.deepEqual(await others(), before);
});

step('a CA rotation restarts what `diff` foretold, a wave at a time, across a change of leader', async () => {
  const kinds = 'namespaces,deployments,statefulsets,daemonsets,pods';
  const dump = world.plane.file('dump.yaml', await world.plane.kubectl(['get', kinds, '-A', '-o', 'yaml']));
  const settings = world.plane.file(
    'settings.yaml',
    await world.plane.kubectl(['get', 'configmaps', '-n', SYSTEM, '-o', 'yaml']),
  );
  const policy = world.plane.file('policy.yaml', await world.plane.kubectl(['get', 'podpolicy', 'corp', '-o', 'yaml']));
  const next = world.plane.file(
    'next.json',
    JSON.stringify(configMap(`${SYSTEM}/corp-ca`, { 'ca-bundle.crt': first + second })),
  );
  const diff = (...args) =>
    JSON.parse(fitout(['diff', policy, '--with', dump, '--with', settings, ...args, '-o', 'json']).stdout);
  assert.deepEqual(diff('--new-with', settings).restarts, []);
  const { restarts, certificates } = diff('--new-with', next);
  assert.deepEqual(
    certificates.gained.map(({ subject }) => subject),
    ['CN=Second'],
  );
  assert.equal(restarts.length, COUNT * 0.9);

  const { revision } = await policies.revise('corp', () => policies.authority('corp-ca', first + second), 'RollingOut');
  let [most, hasChangedLeader] = [0, false];
  await eventually(async () => {
    const isRolling = ({ metadata, status }) => status.observedGeneration < metadata.generation || status.replicas > 1;
    most = Math.max(most, (await deployments()).filter(isRolling).length);
    const { status } = await world.get('PodPolicy', 'corp');
    if (status.workloads.waiting < 100 && !hasChangedLeader) {
      hasChangedLeader = true;
      const [leader] = policies.replicas.all;
      await policies.replicas.add();
      await policies.replicas.remove(leader);
    }
    return status.stableRevision === revision;
  }, SLOW);
  assert.ok(hasChangedLeader && most > 1 && most <= LIMIT, `${most} rolled at once`);
  assert.deepEqual(
    await marked(revision),
    restarts.map(({ id }) => id.split('/').at(-1)),
  );
});

step('a hot-fix that cannot be pulled stops at the first wave, and reverting it heals that wave', async () => {
  const { revision: good } = await policies.status('corp', 'RolledOut');
  const edit = () =>
    world.configure('corp', { ...SETTINGS, 'image-overrides': 'registry.example/api: registry.example/broken:2' });
  const { revision } = await policies.revise('corp', edit, 'RollingOut');
  await eventually(async () => (await policies.pods('corp')).length === COUNT + LIMIT);
  await world.failPods('corp', { waiting: { reason: 'ErrImagePull' } }, 'Pending');
  const status = await policies.status('corp', 'RolloutFailed', ({ workloads }) => workloads.failed === LIMIT);
  assert.match(status.message, /^Deployment corp\/app-0: pod app-0-\S+ cannot pull `mirror.example\/broken:2`$/);
  const canaries = await marked(revision);
  assert.deepEqual([canaries.length, status.workloads.waiting], [LIMIT, 30 - LIMIT]);

  const bystander = status.outdated
    .find(({ state }) => state === 'waiting')
    .id.split('/')
    .at(-1);
  const { metadata } = (await policies.pods('corp')).find((pod) => pod.metadata.labels.app === bystander);
  await world.delete('Pod', `corp/${metadata.name}`);
  await eventually(async () => assert.deepEqual(await imagesOf(bystander), ['mirror.example/api:1']));

  await world.patch('Deployment', `corp/${canaries[0]}`, { spec: { paused: true } });
  // The leader learns of this Deployment after the pause, from the same watch. Its removal takes one more pass.
  const counts = (current) =>
    policies.status('corp', 'RolloutFailed', ({ workloads }) => workloads.current === current);
  await world.put(workload('Deployment', 'corp/later'));
  await counts(status.workloads.current + 1);
  await world.delete('Deployment', 'corp/later');
  const paused = await counts(status.workloads.current);
  assert.deepEqual([paused.workloads.failed, await marked(revision)], [LIMIT, canaries], 'a pause frees no slot');
  await world.patch('Deployment', `corp/${canaries[0]}`, { spec: { paused: null } });

  const healed = await policies.revise('corp', () => world.configure('corp', SETTINGS));
  assert.deepEqual([healed.revision, healed.workloads.current], [good, COUNT]);
  for (const name of canaries) assert.deepEqual(await imagesOf(name), ['mirror.example/api:1']);
});

step('deleting the policy restarts nothing, and leaves only the bundle that pods mount', async () => {
  const uids = async () => (await policies.pods('corp')).map(({ metadata }) => metadata.uid);
  const before = await uids();
  await world.delete('PodPolicy', 'corp');
  const configMaps = async (namespace) => (await world.plane.get(`/api/v1/namespaces/${namespace}/configmaps`)).items;
  await eventually(async () =>
    assert.deepEqual(
      (await configMaps(SYSTEM)).map((it) => it.metadata.name),
      ['corp-ca', 'corp-config'],
    ),
  );
  await eventually(async () => (await configMaps('corp')).length === 1);
  assert.match(
    (await configMaps('corp'))[0].data['ca-bundle.crt'],
    new RegExp(second.split('\n')[1].replaceAll('+', '\\+')),
  );
  assert.equal((await world.get('MutatingWebhookConfiguration', 'fitout-admission')).webhooks, undefined);
  assert.deepEqual(await uids(), before);
});
