// npm run soak -- MINUTES [SEED]: random edits, kills, leader loss and API faults. After each round, the live objects
// must equal `fitout render`, nothing may be orphaned, and nothing may have restarted without a cause.
// Then PodPolicies get the same time.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { ControlPlane } from './harness/control-plane.js';
import { installFitout, LEASES } from './harness/fitout.js';
import { startKubelet } from './harness/kubelet.js';
import { blueprint, configMap, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { FaultyProxy } from './harness/proxy.js';
import { World } from './harness/world.js';
import { soakPolicies } from './soak-policies.js';

const [minutes = 1, seed = Date.now() % 1e6] = process.argv.slice(2).map(Number);
const NAMESPACES = ['soak-a', 'soak-b', 'soak-c', 'soak-d', 'soak-e', 'soak-f'];
const KEYS = NAMESPACES.flatMap((namespace) => [`${namespace}/one`, `${namespace}/two`]);
const OWNED = ['deployments', 'services', 'configmaps', 'networkpolicies'].join();

let state = seed + 1;
const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
const pick = (items) => items[Math.floor(random() * items.length)];

const world = new World();
const config = { policy: 'rollout: {maxConcurrent: 3, soak: 1s}' };
/** For each Operand, how many edits of this round may have changed its pod template. */
let causes;
let [failureRate, serial] = [0, 0];
const counts = {};

const cause = (keys) => keys.forEach((key) => (causes[key] += 1));
const start = () => world.start({ server: proxy.url, args: ['--resync=20s', '--lease-duration=6s'], leads: false });
const exists = async (key) => {
  const found = await world.get('Operand', key);
  return Boolean(found) && !found.metadata.deletionTimestamp;
};

async function override(image) {
  cause(KEYS);
  await world.configure('soak', Object.assign(config, { 'image-overrides': `starter: ${image}` }));
}

async function rotate(namespaces) {
  const data = { 'ca-bundle.crt': makeAuthority(`Soak ${serial++}`).certificate };
  cause(KEYS.filter((key) => namespaces.includes(key.split('/')[0])));
  await world.put(...namespaces.map((namespace) => configMap(`${namespace}/platform-ca`, data)));
}

/** These give no cause for a restart. */
const QUIET = {
  async scale(key) {
    if (await exists(key)) await world.patch('Operand', key, { spec: { parameters: { replicas: pick([1, 2, 3]) } } });
  },
  flag: () =>
    world.configure(
      'soak',
      Object.assign(config, { featureFlags: `enableNetworkPolicy: {enabled: ${pick([true, false])}}` }),
    ),
  async 'delete or create'(key) {
    if (await world.get('Operand', key))
      await world.plane.request('DELETE', `/apis/fitout.dev/v1alpha1/namespaces/${key.replace('/', '/operands/')}`);
    else await world.put(operand(key, 'soak'));
  },
  'delete a Service': (key) => world.plane.request('DELETE', `/api/v1/namespaces/${key.replace('/', '/services/')}`),
  async kill() {
    world.controller.child.kill('SIGKILL');
    await start();
  },
  async 'lose the lead'() {
    const [lease] = (await world.plane.get(LEASES)).items;
    const spec = { holderIdentity: 'another', renewTime: new Date().toISOString().replace('Z', '000Z') };
    if (lease) await world.plane.call('PATCH', `${LEASES}/${lease.metadata.name}`, { spec });
  },
  'cut watches': () => proxy.cutWatches(),
  'API faults': () => (failureRate = pick([0, 0.05, 0.3])),
};
const ALL = {
  ...QUIET,
  'good image': () => override(`${STARTER}-${serial++}`),
  'bad image': () => override(`registry.example/broken:${serial++}`),
  'rotate everywhere': () => rotate(NAMESPACES),
  'rotate one': (key) => rotate([key.split('/')[0]]),
};

const list = async (...args) =>
  JSON.parse(await world.plane.kubectl(['get', '--all-namespaces', '-o', 'json', ...args])).items;
const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`;

/** The live object also has what the server filled in. */
function assertHolds(live, wanted, path) {
  if (Array.isArray(wanted)) assert.equal(live?.length, wanted.length, path);
  if (typeof wanted !== 'object' || wanted === null) assert.equal(live, wanted, path);
  else for (const [key, inner] of Object.entries(wanted)) assertHolds(live?.[key], inner, `${path}.${key}`);
}

async function verify() {
  const operands = await list('operands');
  for (const { metadata, status } of operands) {
    assert.equal(
      status?.conditions?.[0].reason,
      'RolledOut',
      `${metadata.namespace}/${metadata.name}: ${JSON.stringify(status)}`,
    );
  }
  const sources = (await list('configmaps')).filter(({ metadata }) =>
    ['platform-ca', 'soak-config'].includes(metadata.name),
  );
  const file = (name, items) => world.plane.file(name, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const inputs = [file('app.json', [blueprint('soak'), ...operands]), '--with', file('sources.json', sources)];
  const wanted = operands.length > 0 ? JSON.parse(fitout(['render', ...inputs, '-o', 'json']).stdout).items : [];
  const live = await list(OWNED, '--selector=fitout.dev/managed');
  assert.deepEqual(live.map(idOf).sort(), wanted.map(idOf).sort());
  for (const object of wanted)
    assertHolds(
      live.find((one) => idOf(one) === idOf(object)),
      object,
      idOf(object),
    );
  return live.filter(({ kind }) => kind === 'Deployment');
}

world.plane = await ControlPlane.start({ prepare: installFitout });
const stopKubelet = startKubelet(world.plane, { canPull: (image) => !image.includes('broken') });
const proxy = await FaultyProxy.start(world.plane);
proxy.intercept = (request, response) => {
  if (Math.random() >= failureRate) return false;
  const status = [403, 429, 500, 503, 0, 1][Math.floor(Math.random() * 6)];
  if (status > 1) response.writeHead(status).end('{"kind": "Status", "message": "a fault of the soak"}');
  // The server may act on a request whose answer is lost.
  else if (status === 1) response.writeHead = () => ({ flushHeaders: () => response.destroy() });
  else request.destroy();
  return status !== 1;
};
console.log(`seed ${seed}`);
await world.configure('soak', config);
await start();
await world.install('soak', Object.fromEntries(KEYS.map((key) => [key, {}])));

const revisionOf = ({ metadata }) => Number(metadata.annotations['deployment.kubernetes.io/revision']);
let [before, rounds] = [await eventually(verify), 0];
for (const deadline = Date.now() + minutes * 60_000; Date.now() < deadline; rounds++) {
  causes = Object.fromEntries(KEYS.map((key) => [key, 0]));
  const actions = Object.entries(rounds % 2 ? QUIET : ALL);
  for (let step = 0; step < 15; step++) {
    const [name, act] = pick(actions);
    counts[name] = (counts[name] ?? 0) + 1;
    await act(pick(KEYS));
    await sleep(random() * 1500);
  }
  failureRate = 0;
  if (config['image-overrides']?.includes('broken')) await override(`${STARTER}-${serial++}`);
  const now = await eventually(verify, { timeout: 300_000, interval: 2000 });
  for (const deployment of now) {
    const earlier = before.find(({ metadata }) => metadata.uid === deployment.metadata.uid);
    const restarts = revisionOf(deployment) - (earlier ? revisionOf(earlier) : 1);
    const key = deployment.metadata.annotations['fitout.dev/owner'];
    assert.ok(restarts <= causes[key], `${key} restarted ${restarts} times for ${causes[key]} causes`);
  }
  before = now;
  console.log(`round ${rounds + 1}: ${now.length} Operands are as rendered`);
}
console.log(`${rounds} rounds passed:`, counts);
await world.controller.stop();
await stopKubelet();
proxy.stop();
await world.plane.stop();
await soakPolicies(minutes, random);
