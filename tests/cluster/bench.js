// npm run bench:controller -- [SECTION...]: the built controller against a local control plane, or a stand-in for one.
import assert from 'node:assert/strict';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { median } from '../../benches/lib/quantile.js';
import { root } from '../../scripts/lib/tools.js';
import { inParallel } from './harness/parallel.js';
import { admission, largePods } from './bench-admission.js';
import { consolePages } from './bench-console.js';
import { cost, otherPackages, revisions, scale } from './bench-cost.js';
import { ControlPlane } from './harness/control-plane.js';
import { installFitout, SYSTEM } from './harness/fitout.js';
import { startKubelet } from './harness/kubelet.js';
import { blueprint, configMap, object, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const PATIENT = { timeout: 1_800_000, interval: 2000 };
const range = (count) => Array.from({ length: count }, (_, index) => index);
const mebibytes = (value) => `${value.toFixed(0)} MiB`;
const BUNDLE = rootCertificates.reduce((text, pem) => (text.length < 200_000 ? `${text}${pem}\n` : text), '');

function report(what, measured, target, met) {
  console.log(`| ${what} | ${measured} | ${target} | ${met ? 'met' : 'MISSED'} |`);
  if (!met) process.exitCode = 1;
}

/** Each Operand has a namespace of its own, with the platform's bundle in it. */
async function installFleet(world, count) {
  await world.put(blueprint('fleet'));
  await inParallel(range(count), 8, async (index) => {
    await world.namespace(`fleet-${index}`);
    await world.put(
      configMap(`fleet-${index}/platform-ca`, { 'ca-bundle.crt': BUNDLE }),
      operand(`fleet-${index}/one`, 'fleet'),
    );
  });
  const ready = async () => (await world.controller.metrics())['fitout_operands{blueprint="fleet",state="ready"}'];
  await eventually(async () => (await ready()) === count, PATIENT);
  await world.controller.idle(PATIENT);
  assert.ok((await world.get('ConfigMap', 'fleet-0/one-ca-bundle')).data['ca-bundle.crt'].length > 190_000);
}

async function restart(world) {
  await world.start();
  await world.controller.idle(PATIENT);
}

/** When each of the controller's writes to an applied object was answered. */
const writeTimes = (world, namespace) =>
  world
    .requests()
    .filter(
      ({ impersonatedUser, verb, requestURI }) =>
        impersonatedUser && verb === 'patch' && !requestURI.includes('dryRun'),
    )
    .filter(({ objectRef, responseStatus }) => objectRef.namespace === namespace && responseStatus.code < 300)
    .map(({ stageTimestamp }) => Date.parse(stageTimestamp));

async function memory(world) {
  await installFleet(world, 10);
  const alone = world.controller.memory();
  report(
    'RSS, 10 Operands',
    `${mebibytes(alone.now)} (peak ${mebibytes(alone.peak)})`,
    'under 110 MiB',
    alone.now < 110,
  );
  const data = { filler: 'x'.repeat(50_000) };
  await inParallel(range(5000), 8, (index) => world.put(configMap(`fleet-${index % 10}/unrelated-${index}`, data)));
  const crowded = world.controller.memory().now;
  await restart(world);
  const restarted = world.controller.memory().now;
  const measured = `${mebibytes(crowded)}; ${mebibytes(restarted)} after a restart`;
  report(
    'The same, with 5,000 unrelated 50 kB ConfigMaps',
    measured,
    'no more than 10% over',
    Math.max(crowded, restarted) <= alone.now * 1.1,
  );
}

async function latency(world) {
  await installFleet(world, 1);
  const samples = [];
  for (const round of range(21)) {
    await world.controller.idle();
    const started = Date.now();
    await world.configure('fleet', { 'image-overrides': `starter: ${STARTER}-${round}` });
    // Polling would take the processor from what is being timed.
    await sleep(500);
    await world.runs('fleet-0/one', `${STARTER}-${round}`);
    samples.push(writeTimes(world, 'fleet-0').find((time) => time >= started) - started);
  }
  const measured = `${median(samples)} ms (worst ${Math.max(...samples)} ms)`;
  report('From an edit to the first write, median of 21', measured, 'under 250 ms', median(samples) < 250);
}

async function apply(world) {
  const pod = (name) => ({ metadata: { labels: { name } }, spec: { containers: [{ name: 'app', image: STARTER }] } });
  const manifests = range(250).flatMap((index) => {
    const name = `part-${index}`;
    return [
      object('Deployment', name, { spec: { selector: { matchLabels: { name } }, template: pod(name) } }),
      object('Service', name, { spec: { selector: { name }, ports: [{ port: 80 }] } }),
      object('ServiceAccount', name),
      configMap(name, { level: 'info' }),
    ];
  });
  const text = manifests.map((manifest) => JSON.stringify(manifest)).join('\n---\n');
  await world.put(
    blueprint('big', { components: [{ name: 'all', manifests: ['all.yaml'] }], files: { 'all.yaml': text } }),
  );
  // As the same account, so that both are authorised, queued and audited alike.
  const token = await world.plane.tokenFor(SYSTEM, 'fitout-applier');
  const kubectl = { input: text, kubeconfig: world.plane.writeKubeconfig('applier', { token }) };
  const totals = { controller: 0, kubectl: 0 };
  const contestants = {
    async kubectl(namespace) {
      await world.plane.kubectl(['apply', '--server-side', '-n', namespace, '-f', '-'], kubectl);
      return Date.now();
    },
    async controller(namespace) {
      await world.put(operand(`${namespace}/one`, 'big'));
      await world.controller.idle({ ...PATIENT, interval: 500 });
      await world.condition(`${namespace}/one`, 'Reconciling', 'RollingOut');
      const times = writeTimes(world, namespace);
      assert.equal(times.length, 1000);
      return Math.max(...times);
    },
  };
  // Each Service makes the next one slower to create, so neither may always go first.
  const turns = range(2).flatMap(() => ['kubectl', 'controller', 'controller', 'kubectl']);
  for (const [turn, name] of turns.entries()) {
    await world.namespace(`big-${turn}`);
    const started = Date.now();
    const ended = await contestants[name](`big-${turn}`);
    totals[name] += ended - started;
  }
  const mean = (name) => `${(totals[name] / 4000).toFixed(1)} s`;
  report(
    'Applying 1,000 objects, mean of 4',
    mean('controller'),
    `\`kubectl apply --server-side\`: ${mean('kubectl')}`,
    totals.controller <= totals.kubectl,
  );
}

async function fleet(world) {
  await installFleet(world, 1000);
  const installed = world.controller.memory();
  await restart(world);
  const peak = Math.max(installed.peak, world.controller.memory().peak);
  const measured = `${mebibytes(installed.now)}; ${mebibytes(world.controller.memory().now)} after a restart (peak ${mebibytes(peak)})`;
  report('RSS, 1,000 Operands that share a 200 kB bundle', measured, 'under 200 MiB', peak < 200);
}

/** Gives `work` a fresh control plane, with the controller of the checkout `tree`. */
async function inWorld(work, { tree = root, controllerManager = true } = {}) {
  const [world, program] = [new World(), resolve(tree, 'pkg/dist/controller.js')];
  const prepare = (plane) => installFitout(plane, resolve(tree, 'deploy'));
  world.plane = await ControlPlane.start({ prepare, controllerManager });
  const stopKubelet = controllerManager ? startKubelet(world.plane) : undefined;
  await world.start({ program });
  const result = await work(world, program, stopKubelet);
  await Promise.all([world.controller.stop(), stopKubelet?.()]);
  await world.plane.stop();
  return result;
}

const SECTIONS = {
  memory: () => inWorld(memory),
  latency: () => inWorld(latency),
  // Pods for the objects of one contestant would be created on the other's time.
  apply: () => inWorld(apply, { controllerManager: false }),
  fleet: () => inWorld(fleet),
  cost: () => cost(inWorld, report),
  packages: () => inWorld((world) => otherPackages(world, report)),
  scale: () => scale(report),
  revisions: () => revisions(report),
  admission: () => inWorld((world) => admission(world, BUNDLE, report), { controllerManager: false }),
  console: () => inWorld((world, _, stopKubelet) => consolePages(world, report, stopKubelet)),
  'large-pods': () => inWorld((world) => largePods(world, report), { controllerManager: false }),
};
const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
for (const name of asked) assert.ok(name in SECTIONS, `expected one of ${Object.keys(SECTIONS).join(', ')}`);

console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)}\n`,
);
console.log('| What | Measured | Target | |\n|---|---|---|---|');
for (const name of asked) await SECTIONS[name]();
console.log(`\nload at the end ${loadavg()[0].toFixed(1)}`);
