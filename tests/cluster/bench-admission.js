// The sections `admission` and `large-pods` of npm run bench:controller: one replica, which also leads, in a large cluster.
// In the first, three policies select every pod.
import assert from 'node:assert/strict';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeAuthority } from '../support/authority.js';
import { inParallel } from './harness/parallel.js';
import { Replicas } from './harness/admission.js';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { object } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { MIRROR, Policies, trusting } from './harness/policies.js';

const [NAMESPACES, PODS, RATE, SECONDS] = [1000, 10_000, 200, 20];
const PATIENT = { timeout: 900_000, interval: 1000 };
const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Two containers with ten variables each. Five pods belong to each Deployment. */
function pod(index) {
  const app = `app-${Math.floor(index / 5)}`;
  const env = range(10).map((number) => ({ name: `SETTING_${number}`, value: `${app}-${number}` }));
  const containers = ['app', 'sidecar'].map((name) => ({ name, image: `registry.example/${app}/${name}:1`, env }));
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${app}-5f`, uid: app, controller: true },
  ];
  const metadata = { labels: { app, 'pod-template-hash': '5f' }, ownerReferences };
  return object(
    'Pod',
    `team-${Math.floor((index * NAMESPACES) / PODS)}/pod-${index}`,
    { spec: { containers } },
    metadata,
  );
}

/** Reviews are sent on time, whether or not the earlier ones have been answered. Gives their sorted durations. */
async function load({ port }, ca, seconds) {
  const agent = new Agent({ keepAlive: true, ca });
  const review = async (index) => {
    const asked = pod(index);
    const body = JSON.stringify({
      request: { uid: String(index), namespace: asked.metadata.namespace, object: asked },
    });
    const started = performance.now();
    const response = await new Promise((resolve, reject) => {
      request({ host: '127.0.0.1', port, path: '/fit/fleet', method: 'POST', agent }, resolve)
        .on('error', reject)
        .end(body);
    });
    assert.match(await text(response), /"patch":/);
    return performance.now() - started;
  };
  const begun = performance.now();
  const answers = [];
  for (const index of range(RATE * seconds)) {
    await sleep(Math.max(0, begun + (index * 1000) / RATE - performance.now()));
    answers.push(review(index));
  }
  return (await Promise.all(answers)).toSorted((a, b) => a - b);
}

export async function admission(world, bundle, report) {
  const { plane } = world;
  await world.controller.stop();
  await installFitout(plane, 'deploy/admission');
  const policies = Object.assign(new Policies(), { world });
  const replicas = await Replicas.start(plane, 1, ['--lease-duration=1m']);
  const [replica] = replicas.all;
  await inParallel(range(NAMESPACES), 8, async (index) => {
    await policies.namespace(`team-${index}`, 'fleet');
    await world.put(object('ServiceAccount', `team-${index}/default`));
  });
  await policies.authority('fleet-ca', bundle);
  await world.configure('fleet', { proxy: 'httpsProxy: http://proxy.example:3128' });
  await world.configure('mirror', { ...MIRROR, 'image-pull-secrets': '[login]' });
  await world.configure('team', { 'image-overrides': 'registry.example/app-1/app: registry.example/app-1/app:2' });
  const namespaceSelector = { matchLabels: { policy: 'fleet' } };
  await policies.put('fleet', { trust: { sources: [{ configMap: 'fleet-ca' }] } });
  await policies.put('mirror', { namespaceSelector });
  await policies.put('team', { namespaceSelector, trust: trusting(makeAuthority('Team')) });
  for (const name of ['fleet', 'mirror', 'team']) await policies.status(name, 'RolledOut', undefined, PATIENT);
  await sleep(1000);
  await inParallel(range(PODS).map(pod), 8, (it) =>
    plane.call('POST', `/api/v1/namespaces/${it.metadata.namespace}/pods`, it),
  );
  await policies.status('fleet', 'RolledOut', ({ workloads }) => workloads.current === PODS / 5, PATIENT);

  const ca = atob((await world.get('Secret', `${SYSTEM}/fitout-admission-tls`)).data['current.crt']);
  await load(replica, ca, 3);
  const [before, since] = [replica.cpuTime(), plane.audit().length];
  const durations = await load(replica, ca, SECONDS);
  const each = (replica.cpuTime() - before) / durations.length;
  const slow = durations[Math.floor(durations.length * 0.99)];
  report('CPU time of a review, with TLS and HTTP', `${each.toFixed(2)} ms`, 'under 2 ms', each < 2);
  report(`99th percentile at ${RATE} reviews a second`, `${slow.toFixed(1)} ms`, 'under 20 ms', slow < 20);
  await sleep((60 - SECONDS) * 1000);
  const isWrite = ({ verb, objectRef, requestURI }) =>
    !['get', 'list', 'watch'].includes(verb) && objectRef?.resource !== 'leases' && !requestURI.includes('dryRun');
  const writes = plane.audit().slice(since).filter(isWrite).length;
  report('Writes in a minute with no change, apart from the Lease', String(writes), 'none', writes === 0);
  const { peak } = replica.memory();
  report(
    'Peak memory, 10,000 pods and a 200 kB bundle in 1,000 namespaces',
    `${peak.toFixed(0)} MiB`,
    'under 200 MiB',
    peak < 200,
  );
  await replicas.stop();
}

/** Each pod has 100 kB of its own. The policy selects them only at the end. */
export async function largePods(world, report) {
  const { plane } = world;
  await world.controller.stop();
  await installFitout(plane, 'deploy/admission');
  const policies = Object.assign(new Policies(), { world });
  const replicas = await Replicas.start(plane, 1, ['--lease-duration=1m']);
  await policies.authority('large-ca', makeAuthority('Corp').certificate);
  await policies.put('large', { trust: { sources: [{ configMap: 'large-ca' }], privateOnly: true } });
  await policies.status('large', 'RolledOut');
  await world.namespace('tasks');
  await world.put(object('ServiceAccount', 'tasks/default'));
  const before = replicas.all[0].memory().peak;
  await inParallel(range(2000), 4, (index) => {
    const env = [{ name: 'SCRIPT', value: String(index).padEnd(100_000, 'x') }];
    const spec = { containers: [{ name: 'app', image: 'registry.example/app:1', env }] };
    const task = object('Pod', `tasks/task-${index}`, { spec }, { labels: { task: String(index) } });
    return plane.call('POST', '/api/v1/namespaces/tasks/pods', task);
  });
  await replicas.remove(replicas.all[0]);
  const replica = await replicas.add();
  await policies.namespace('late', 'large');
  const bundles = () => plane.get('/api/v1/namespaces/late/configmaps?labelSelector=fitout.dev/policy-bundle');
  await eventually(async () => (await bundles()).items.length > 0, PATIENT);
  const { peak } = replica.memory();
  const measured = `${peak.toFixed(0)} MiB; ${before.toFixed(0)} without them`;
  report('Peak memory of a new leader, 2,000 unselected pods of 100 kB', measured, 'under 200 MiB', peak < 200);
  await policies.namespace('tasks', 'large');
  await policies.status('large', 'RolledOut', ({ unfittedPods }) => unfittedPods === 2000, PATIENT);
  const selected = replica.memory().peak;
  report('The same, once they are selected', `${selected.toFixed(0)} MiB`, 'under 256 MiB', selected < 256);
  await replicas.stop();
}
