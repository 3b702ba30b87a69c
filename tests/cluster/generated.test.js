// Generated values never change, whatever else happens to their Secret.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { blueprint, object, operand } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();

const secret = (keys, fields, name = 'login') =>
  object('Secret', name, fields, keys && { annotations: { 'fitout.dev/generate': keys } });

async function offer(name, ...extra) {
  const offered = blueprint(name, { extra, serviceAccount: name });
  await world.grantRoles(offered);
  await world.configure(name, { policy: 'rollout: {soak: 0s}' });
  await world.put(offered);
}

async function install(name, ...extra) {
  await offer(name, ...extra);
  await world.namespace(`${name}-a`);
  await world.put(operand(`${name}-a/one`, name));
  await world.ready(`${name}-a/one`);
}

async function texts(key) {
  const entries = Object.entries((await world.get('Secret', key)).data);
  return Object.fromEntries(entries.map(([name, value]) => [name, Buffer.from(value, 'base64').toString()]));
}

const withKeys = (key, expected) =>
  eventually(async () => {
    const found = await texts(key);
    assert.deepEqual(Object.keys(found), expected);
    return found;
  });

test('values stay as the manifest gains and loses keys, and the annotation too', async () => {
  await install('keys', secret('a', { stringData: { given: 'first', plain: 'x' } }));
  const { a } = await withKeys('keys-a/login', ['a', 'given', 'plain']);
  await offer('keys', secret('a,b,given'));
  const second = await withKeys('keys-a/login', ['a', 'b', 'given']);
  assert.deepEqual([second.a, second.given], [a, 'first']);
  await offer('keys', secret(undefined, { stringData: { given: 'first', more: 'y' } }));
  assert.deepEqual(await withKeys('keys-a/login', ['a', 'b', 'given', 'more']), { ...second, more: 'y' });
});

test('a new key is there before the hook that may need it', async () => {
  const spec = { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'broken' }] } } };
  await install('early', secret('a'));
  await offer(
    'early',
    secret('a,b'),
    object('Job', 'use', { spec }, { annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
  );
  await withKeys('early-a/login', ['a', 'b']);
});

test('a Secret may be immutable, or of a type that calls for the generated key', async () => {
  const typed = secret('password', { type: 'kubernetes.io/basic-auth' }, 'typed');
  await install('typed', secret('a', { immutable: true, stringData: { b: 'x' } }), typed);
  await withKeys('typed-a/login', ['a', 'b']);
  await withKeys('typed-a/typed', ['password']);
});

test('a value that a person has set stays, and a deleted Secret is not made up again', async () => {
  await install('lost', secret('a'));
  await world.patch('Secret', 'lost-a/login', { stringData: { a: 'mine' } });
  await world.start();
  await world.controller.idle();
  assert.deepEqual(await texts('lost-a/login'), { a: 'mine' });

  await world.delete('Secret', 'lost-a/login');
  await world.start();
  const { diagnostics } = await world.condition('lost-a/one', 'Stalled', 'SecretLost');
  assert.match(diagnostics[0].help, /create it empty with the annotation `fitout.dev\/owner: lost-a\/one`/);
  await world.put(object('Secret', 'lost-a/login', {}, { annotations: { 'fitout.dev/owner': 'lost-a/one' } }));
  await world.ready('lost-a/one');
  assert.match((await texts('lost-a/login')).a, /^\w{32}$/);
});
