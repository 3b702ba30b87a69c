// What the authors of a Blueprint and of a resource are told.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandLine } from './harness/command-line.js';
import { blueprint, crd, withStatus } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const { fitout, file } = commandLine(world);

const statusOf = (name, reason) =>
  eventually(async () => {
    const { metadata, status } = await world.get('Blueprint', name);
    assert.deepEqual([status.observedGeneration, status.conditions?.[0].reason], [metadata.generation, reason]);
    return status;
  });

async function event(kind, reason) {
  const path = `/api/v1/events?fieldSelector=involvedObject.kind=${kind},reason=${reason}`;
  return (await eventually(async () => (await world.plane.get(path)).items[0] ?? false)).message;
}

test('a Blueprint with no Operand has its faults in its status, and one with Operands counts them', async () => {
  const extra = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '${fitout.parameters.replica}'}}";
  await world.put(blueprint('told', { extra }));
  const { diagnostics } = await statusOf('told', 'PlaceholderInvalid');
  assert.equal(diagnostics[0].help, 'did you mean `parameters.replicas`?');
  await world.put(blueprint('told', { values: [{ name: 'a', expression: 'nam' }] }));
  await statusOf('told', 'ExpressionInvalid');
  assert.match(await event('Blueprint', 'ExpressionInvalid'), /unknown name `nam`/);

  await world.fleet('told', 2);
  const rollout = { state: 'Complete', operands: 2, ready: 2, progressing: 0, waiting: 0, stalled: 0 };
  await eventually(async () => assert.deepEqual((await statusOf('told', 'Usable')).rollout, rollout));
  assert.match(await world.plane.kubectl(['get', 'blueprint', 'told']), /True +Usable +2 +Complete/);
});

test("a resource's status uses values, keeps others' conditions, and what the server drops is reported", async () => {
  const definition = withStatus(crd('example.com', 'Queue'));
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const properties = { url: { type: 'string' }, conditions: { type: 'array', items: open } };
  const schema = { type: 'object', properties: { spec: open, status: { type: 'object', properties } } };
  definition.spec.versions[0].schema.openAPIV3Schema = schema;
  await world.plane.apply(definition);
  await world.plane.established();
  await world.namespace('queue-a');
  const path = '/apis/example.com/v1/namespaces/queue-a/queues';
  await world.plane.call('POST', path, { apiVersion: 'example.com/v1', kind: 'Queue', metadata: { name: 'out' } });
  const conditions = ['BackedUp', 'Starting'].map((type) => ({ type, status: 'True' }));
  await world.plane.call('PATCH', `${path}/out/status`, { status: { conditions } });

  const status = {
    url: "'amqp://' + values.service",
    address: 'name',
    conditions: "[{'type': ready ? 'Serving' : 'Starting', 'status': 'True'}]",
  };
  const accepts = [{ group: 'example.com', kind: 'Queue', reconcile: true, status }];
  const offered = blueprint('queue', { accepts, values: [{ name: 'service', expression: "name + '-amqp'" }] });
  await world.grantRoles(offered);
  await world.put(offered);
  const isServed = async () => {
    const { url, conditions } = (await world.plane.get(`${path}/out`)).status;
    assert.deepEqual([url, conditions.map(({ type }) => type)], ['amqp://out-amqp', ['Serving', 'BackedUp']]);
  };
  await eventually(isServed);
  assert.match(await event('Queue', 'StatusDropped'), /drops `status.address`,/);

  // It is first by name, and must not take the kind over.
  await eventually(async () => assert.deepEqual((await statusOf('queue', 'Usable')).reconciles, ['Queue.example.com']));
  await world.put(blueprint('another', { accepts: [{ ...accepts[0], status: {} }] }));
  const contested = await statusOf('another', 'KindContested');
  assert.match(contested.conditions[0].message, /`queue` and `another` both reconcile the kind Queue/);
  await world.start();
  await world.controller.idle();
  await isServed();
  await statusOf('queue', 'Usable');
});

test('every API that a plan assumes offline is one that the server has, and both know its version', async () => {
  const values = ['cluster.apis', 'cluster.version'].map((expression, at) => ({ name: `v${at}`, expression }));
  const path = file(blueprint('facts', { values, allowedNamespaces: ['*'] }));
  const explain = async (...flags) => {
    const { stdout, stderr, code } = await fitout(['explain', path, '-o', 'json', ...flags]);
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout).operands[0].values.map(({ value }) => JSON.parse(value));
  };
  const { gitVersion } = await world.plane.get('/version');
  const [assumed, given] = await explain('--kube-version', gitVersion);
  const [served, version] = await explain('--cluster');
  assert.deepEqual([assumed.filter((api) => !served.includes(api)), version], [[], given]);
  assert.ok(served.includes('fitout.dev/v1alpha1/Operand'));

  const extra =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: facts}, data: {v0: '${fitout.values.v0}', v1: '${fitout.values.v1}'}}";
  await world.fleet('facts', 1, { values, extra });
  assert.deepEqual((await world.get('ConfigMap', 'facts-0/facts')).data, { v0: JSON.stringify(served), v1: version });
});
