// One Operand's oversized input stalls that Operand, and nothing else.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { blueprint, configMap, operand, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const MEGABYTE = 1_000_000;
/** In MiB, as deploy/ sets it. */
const POD_LIMIT = 512;
const parameters = (note) => ({ replicas: { default: 1 }, note });
const range = (count) => Array.from({ length: count }, (_, index) => index);
let edits = 0;

/** A new Operand in the same namespace is installed, by the same process, which has stayed within its pod's limit. */
async function othersCarryOn(namespace) {
  const name = `bystander${++edits}`;
  await world.install(name, { [`${namespace}/${name}`]: {} }, { allowedNamespaces: ['*'] });
  assert.equal(await world.image(`${namespace}/${name}`), STARTER);
  assert.equal(world.controller.child.exitCode, null);
  const { peak } = world.controller.memory();
  assert.ok(peak < POD_LIMIT, `${peak} MiB`);
}

async function remove(key) {
  await world.delete('Operand', key);
  await world.gone('Deployment', key);
}

test('a parameter that exhausts the memory of the core stalls its Operand, across a restart too', async () => {
  const key = 'wide-a/one';
  const extra = [configMap('notes', Object.fromEntries(range(800).map((at) => [at, '${fitout.parameters.note}'])))];
  await world.install('wide', { [key]: {} }, { extra, parameters: parameters({ default: 'short' }) });
  const writes = await world.watchWrites('wide-');
  const setNote = (note) => world.patch('Operand', key, { spec: { parameters: { note } } });

  await setNote('x'.repeat(MEGABYTE));
  assert.match((await world.condition(key, 'Stalled', 'LimitExceeded')).message, /more memory or time/);
  assert.deepEqual(writes(), []);
  await eventually(() => world.controller.logs.some(({ error }) => error?.includes('has stopped the core before')));
  await othersCarryOn('wide-a');
  await world.start();
  await world.controller.logged('a plan went past a limit');
  await othersCarryOn('wide-a');

  await setNote('brief');
  await world.ready(key);
  assert.equal((await world.get('ConfigMap', 'wide-a/notes')).data[799], 'brief');
  await setNote('x'.repeat(MEGABYTE));
  await world.condition(key, 'Stalled', 'LimitExceeded');
  await remove(key);
});

test('ConfigMaps that are too large together are not all read, and too many are refused', async () => {
  const key = 'heavy-a/one';
  await world.install('heavy', { [key]: {} });
  const names = range(64).map((index) => `ca-${index}`);
  for (const name of names) {
    const text = `# ${name.padEnd(MEGABYTE)}\n${rootCertificates[0]}\n`;
    await world.put(configMap(`heavy-a/${name}`, { 'ca-bundle.crt': text }));
  }
  const use = (some) =>
    world.put(operand(key, 'heavy', { trust: { sources: some.map((name) => ({ configMap: name })) } }));
  await assert.rejects(use([...names, 'more']), /at most 64/);
  await use(names);
  assert.match((await world.condition(key, 'Stalled', 'LimitExceeded')).message, /more than 12 MiB/);
  const asked = world.requests().filter(({ requestURI }) => requestURI.includes('/configmaps/ca-'));
  assert.ok(new Set(asked.map(({ requestURI }) => requestURI)).size < 32);
  await othersCarryOn('heavy-a');

  await use(names.slice(0, 10));
  assert.equal((await world.ready(key)).bundle.certificates, 1);
});

test('a parameter of any depth or length is answered, and its Operand can be deleted', async () => {
  const values = {
    deep: range(1000).reduce((inner) => [inner], 0),
    list: Array(600_000).fill(0),
    map: Object.fromEntries(range(100_000).map((index) => [`k${index}`, 0])),
  };
  const spec = { parameters: parameters({ type: 'string', default: '' }) };
  for (const [name, note] of Object.entries(values)) {
    const key = `odd-a/${name}`;
    await world.install('odd', { [key]: {} }, spec);
    // With no field owners: the API server can time out listing 100,000, and then has no room to store them.
    await world.patch('Operand', key, { metadata: { managedFields: [{}] }, spec: { parameters: { note } } });
    await world.condition(key, 'Stalled');
    await othersCarryOn('odd-a');
    await remove(key);
  }
});

test('a plan that would outlast the Lease is stopped', async (t) => {
  t.after(() => world.start());
  await world.start({ args: ['--lease-duration=21s'] });
  // Matching takes the length of the pattern times that of the text: minutes.
  const pattern = `${'(?:a?){1000}'.repeat(10)}b`;
  await world.namespace('slow-a');
  await world.put(
    blueprint('slow', { parameters: parameters({ type: 'string', pattern }) }),
    operand('slow-a/one', 'slow', { parameters: { note: 'a'.repeat(MEGABYTE) } }),
  );
  await world.condition('slow-a/one', 'Stalled', 'LimitExceeded');
  assert.match((await world.controller.logged('a plan went past a limit')).error, /timed out/);
  await othersCarryOn('slow-a');
  await remove('slow-a/one');
});
