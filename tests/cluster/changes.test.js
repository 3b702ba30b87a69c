// What a change to an Operand's inputs does, and does not do, to what runs.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { SYSTEM } from './harness/fitout.js';
import { blueprint, collectionOf, configMap, object, operand, REMOTE, STARTER } from './harness/objects.js';
import { eventually } from './harness/processes.js';
import { World } from './harness/world.js';

const world = World.shared();
const FIX = 'registry.example/starter:2.25.3-fix';
const ROOTS = rootCertificates.filter((pem) => new Date(new X509Certificate(pem).validTo).getFullYear() > 2040);
const ROLES = [
  ['ClusterRole', 'fitout-controller'],
  ['Role', `${SYSTEM}/fitout-controller`],
];
const bundle = (...roots) => ({ 'ca-bundle.crt': `${roots.join('\n')}\n` });

test('an override rolls every Operand that uses the image and no other, until the Blueprint moves on', async () => {
  const remote = { containers: { app: { name: 'remote' } } };
  await world.install('fix', { 'fix-a/one': {}, 'fix-b/two': {}, 'fix-b/other': remote });
  const writes = await world.watchWrites('fix-');

  await world.configure('fix', { 'image-overrides': `starter-2.25: ${FIX}` });
  const { images } = await world.runs('fix-a/one', FIX);
  await world.runs('fix-b/two', FIX);
  await world.controller.idle();
  assert.deepEqual([images[0].image, images[0].name, images[0].rule], [FIX, 'starter', 'scoped-override']);
  assert.deepEqual([...new Set(writes())].filter((write) => write.startsWith('patch')).sort(), [
    'patch deployments fix-a/one',
    'patch deployments fix-b/two',
  ]);

  const next = 'registry.example/starter:2.26.0';
  await world.put(blueprint('fix', { version: '2.26.0', images: { starter: next, remote: REMOTE } }));
  const status = await world.runs('fix-a/one', next);
  await world.runs('fix-b/two', next);
  await world.controller.idle();
  assert.equal(status.version, '2.26.0');
  assert.deepEqual(
    status.lapsedOverrides.map(({ name, image }) => [name, image]),
    [['starter', FIX]],
  );
  assert.equal((await world.controller.metrics())['fitout_lapsed_overrides{operand="fix-a/one"}'], 1);
  assert.equal(await world.rollouts('fix-b/other'), 1);
});

test('rotating the platform CA rolls its users once, and reordering it rolls nothing', async () => {
  // The two Operands of a namespace take turns, and the second would wait for the first to soak.
  await world.configure('ca', { policy: 'rollout: {soak: 0s}' });
  await world.namespace('ca-a');
  await world.put(configMap('ca-a/platform-ca', bundle(ROOTS[0])));
  await world.install('ca', { 'ca-a/one': {}, 'ca-a/two': {}, 'ca-b/without': {} });

  await world.put(configMap('ca-a/platform-ca', bundle(ROOTS[0], ROOTS[1])));
  for (const key of ['ca-a/one', 'ca-a/two']) {
    await eventually(async () => assert.equal((await world.ready(key)).bundle.certificates, 2));
  }
  const summary = (await world.ready('ca-a/one')).bundle;
  const { template } = (await world.get('Deployment', 'ca-a/one')).spec;
  const expiry = Math.min(...ROOTS.slice(0, 2).map((pem) => Date.parse(new X509Certificate(pem).validTo)));
  assert.equal(template.metadata.annotations['fitout.dev/ca-bundle'], summary.sha256);
  assert.equal(Date.parse(summary.nextExpiry), expiry);
  assert.equal(
    (await world.controller.metrics())['fitout_certificate_expiry_timestamp_seconds{operand="ca-a/one"}'],
    expiry / 1000,
  );

  const writes = await world.watchWrites('ca-');
  await world.put(configMap('ca-a/platform-ca', bundle('# rotated', ROOTS[1], ROOTS[0])));
  await world.controller.idle();
  assert.deepEqual(writes(), []);
  assert.deepEqual(
    await Promise.all(['ca-a/one', 'ca-a/two', 'ca-b/without'].map((key) => world.rollouts(key))),
    [2, 2, 1],
  );
});

test('a source that is emptied does not take the bundle away', async () => {
  await world.namespace('blank-a');
  await world.put(configMap('blank-a/platform-ca', bundle(ROOTS[0])));
  await world.install('blank', { 'blank-a/one': {} });
  const writes = await world.watchWrites('blank-');
  await world.put(configMap('blank-a/platform-ca', { 'ca-bundle.crt': '' }));
  await world.condition('blank-a/one', 'Stalled');
  assert.deepEqual(writes(), []);
});

test('a new certificate and a new image make one rollout, and the bundle is written first', async () => {
  await world.install('both', { 'both-a/one': { trust: { sources: [{ inline: ROOTS[0] }] } } });
  const writes = await world.watchWrites('both-');
  const spec = { containers: { app: { name: 'remote' } }, trust: { sources: [{ inline: ROOTS[1] }] } };
  await world.put(operand('both-a/one', 'both', spec));
  await world.runs('both-a/one', REMOTE);
  assert.deepEqual(
    [...new Set(writes())].filter((write) => write.startsWith('patch')),
    ['patch configmaps both-a/one-ca-bundle', 'patch deployments both-a/one'],
  );
  assert.equal(await world.rollouts('both-a/one'), 2);
});

test('a source that an Operand names is seen at once if labelled, and gets a note if not', async () => {
  await world.namespace('own-a');
  await world.put(configMap('own-a/corp', bundle(ROOTS[0])));
  await world.install('own', { 'own-a/one': { trust: { sources: [{ configMap: 'corp' }] } } });
  const notes = (status) => (status.diagnostics ?? []).filter(({ code }) => code === 'source-not-watched');
  assert.match(notes(await world.ready('own-a/one'))[0].help, /fitout\.dev\/watch/);

  await world.put(configMap('own-a/corp', bundle(ROOTS[0], ROOTS[1]), { 'fitout.dev/watch': 'true' }));
  await eventually(async () => assert.equal((await world.ready('own-a/one')).bundle.certificates, 2));
  assert.deepEqual(notes(await world.ready('own-a/one')), []);
});

test("a workload's own settings come from its namespace, else from the system's", async () => {
  const annotations = { 'fitout.dev/data-from': 'tuning' };
  const extra = [object('ConfigMap', 'settings', { data: { level: 'shipped' } }, { annotations })];
  await world.install('data', { 'data-a/one': {} }, { extra });
  const becomes = (level) =>
    eventually(async () => assert.equal((await world.get('ConfigMap', 'data-a/settings')).data.level, level));
  await world.put(configMap(`${SYSTEM}/tuning`, { level: 'system' }));
  await becomes('system');
  // Characters that JSON allows unescaped, and that YAML or a line reader would trip over.
  const odd = 'local \u0085\u2028\u007f\ufffe😀\t"';
  await world.plane.call('POST', '/api/v1/namespaces/data-a/configmaps', configMap('data-a/tuning', { level: odd }));
  await becomes(odd);
  await world.delete('ConfigMap', 'data-a/tuning');
  await becomes('system');
});

test('turning the feature flag off prunes the NetworkPolicy', async () => {
  await world.configure('flag', { featureFlags: 'enableNetworkPolicy: {enabled: true}' });
  await world.install('flag', { 'flag-a/one': {} });
  assert.deepEqual((await world.get('NetworkPolicy', 'flag-a/one')).spec.ingress, [{ from: [{ podSelector: {} }] }]);

  await world.configure('flag', { featureFlags: 'enableNetworkPolicy: {enabled: false}' });
  await world.gone('NetworkPolicy', 'flag-a/one');
  assert.equal((await world.event('flag-a/one', 'Pruned')).message, 'deleted NetworkPolicy flag-a/one');
  const { inventory } = await world.ready('flag-a/one');
  assert.deepEqual(
    inventory.map(({ id }) => id),
    ['apps/Deployment/flag-a/one', '/Service/flag-a/one'],
  );
  assert.equal(await world.rollouts('flag-a/one'), 1);
});

test('restarting the controller writes nothing but its Lease', async () => {
  await world.install('calm', { 'calm-a/one': { trust: { sources: [{ inline: ROOTS[0] }] } } });
  // Another test's Operand may still roll out or soak, and the end of that is written to its status.
  const isAtRest = ({ status }) =>
    status.conditions.some(({ type, status }) => type === 'Stalled' && status === 'True') ||
    (status.rollout.complete && !status.rollout.holdsPlace);
  await eventually(async () => (await world.plane.get(collectionOf('Operand'))).items.every(isAtRest));
  // Revisions are brought up to date a second after the last Operand.
  await setTimeout(2000);
  await world.controller.idle();
  assert.deepEqual(await world.controller.stop(), { code: 0, signal: null });
  const since = world.requests().length;
  await world.start();
  await world.controller.idle();
  const requests = world.requests().slice(since);
  assert.equal((await world.controller.metrics())['fitout_operands{blueprint="calm",state="ready"}'], 1);
  const writes = requests.filter(
    ({ verb, objectRef }) => !['get', 'list', 'watch'].includes(verb) && objectRef.resource !== 'leases',
  );
  assert.deepEqual(
    writes.map(({ requestURI }) => requestURI),
    [],
  );
});

test('an absent, a broken, a forbidden and a changed configuration are four states, across restarts too', async (t) => {
  const key = 'four-a/one';
  await world.install('four', { [key]: {} });
  assert.equal(await world.image(key), STARTER);
  await world.configure('four', { 'image-overrides': `starter: ${FIX}` });
  await world.runs(key, FIX);
  const writes = await world.watchWrites('four-');
  const staysStalled = async (reason) => {
    const before = await world.condition(key, 'Stalled', reason);
    await world.start();
    await world.controller.idle();
    assert.deepEqual(await world.condition(key, 'Stalled', reason), before);
    assert.equal(before.images[0].image, FIX);
    assert.deepEqual(writes(), []);
    return before;
  };

  await t.test('broken', async () => {
    await world.configure('four', { 'image-overrides': `starter: [${FIX}` });
    const { message, conditions } = await staysStalled();
    assert.match(message, /four-config/);
    assert.equal((await world.event(key, conditions[0].reason)).type, 'Warning');
    assert.equal((await world.controller.metrics())['fitout_operands{blueprint="four",state="blocked"}'], 1);
    await world.configure('four', { 'image-overrides': `starter: ${FIX}` });
    await world.ready(key);
  });

  await t.test('forbidden', async () => {
    const shipped = await Promise.all(ROLES.map(async (role) => (await world.get(...role)).rules));
    const setRules = (keep) =>
      Promise.all(ROLES.map((role, index) => world.patch(...role, { rules: shipped[index].filter(keep) })));
    await setRules(({ resources }) => !resources.includes('configmaps'));
    // An open watch outlives its permission, so the loss is noticed when the watch is renewed.
    await world.start({ args: ['--watch-timeout=5s'] });
    assert.match((await staysStalled('ObjectUnreadable')).message, /ConfigMap fitout-system\/four-config/);
    await setRules(() => true);
    await world.ready(key);
    assert.deepEqual(writes(), []);
  });

  await t.test('edited while the controller was down', async () => {
    await world.controller.stop();
    await world.configure('four', { 'image-overrides': `starter: ${FIX}2` });
    await world.start();
    await world.runs(key, `${FIX}2`);
    assert.equal(await world.rollouts(key), 3);
  });
});

test('a role that names the ConfigMaps is enough to follow them', async (t) => {
  await world.install('named', { 'named-a/one': {} });
  const resourceNames = ['named-config', 'platform-ca', 'one-ca-bundle'];
  for (const role of ROLES) {
    const { rules } = await world.get(...role);
    t.after(() => world.patch(...role, { rules }));
    await world.patch(...role, {
      rules: rules.map((rule) => (rule.resources.includes('configmaps') ? { ...rule, resourceNames } : rule)),
    });
  }
  await eventually(async () => {
    const options = { token: await world.plane.tokenFor(SYSTEM, 'fitout-controller') };
    return (await world.plane.request('GET', '/api/v1/configmaps?limit=1', undefined, options)).status === 403;
  });
  await world.start();
  t.after(() => world.start());
  await world.controller.idle();
  await world.configure('named', { 'image-overrides': `starter: ${FIX}` });
  await world.runs('named-a/one', FIX);
  await world.put(configMap('named-a/platform-ca', bundle(ROOTS[0])));
  await eventually(async () => assert.equal((await world.ready('named-a/one')).bundle?.certificates, 1));
});

test('the controller never lists or watches ConfigMaps without a selector, and never asks for a Secret', async () => {
  // It reads a ConfigMap of every sort: configuration, a trust source, settings, and one that it applied.
  const annotations = { 'fitout.dev/data-from': 'tuning' };
  await world.start();
  await world.install(
    'reads',
    { 'reads-a/one': {} },
    { extra: [object('ConfigMap', 'settings', {}, { annotations })] },
  );
  await world.controller.idle();
  const requests = world.requests().filter(({ objectRef }) => objectRef);
  const reads = requests.filter(
    ({ verb, objectRef }) => objectRef.resource === 'configmaps' && ['list', 'watch'].includes(verb),
  );
  const selectors = reads.map(({ requestURI }) => {
    const query = new URLSearchParams(requestURI.split('?')[1]);
    return (query.get('fieldSelector') ?? query.get('labelSelector'))?.replace(/=\w+-config$/, '=BLUEPRINT-config');
  });
  assert.deepEqual([...new Set(selectors)].sort(), [
    'fitout.dev/managed=true',
    'fitout.dev/watch=true',
    'metadata.name=BLUEPRINT-config',
    'metadata.name=platform-ca',
    'metadata.name=tuning',
  ]);
  const ownWrites = requests.filter(
    ({ impersonatedUser, verb }) => !impersonatedUser && !['get', 'list', 'watch'].includes(verb),
  );
  assert.deepEqual([...new Set(ownWrites.map(({ objectRef }) => objectRef.resource))].sort(), [
    'blueprints',
    'controllerrevisions',
    'events',
    'inventories',
    'leases',
    'operands',
  ]);
  assert.ok(requests.every(({ objectRef }) => objectRef.resource !== 'secrets'));
});
