// Several PodPolicies for one pod, and the Secrets and ConfigMaps that they keep in its namespace.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { configMap, imageOf, object, workload } from './harness/objects.js';
import { bundleOf, MIRROR, Policies, trusting } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { refuseConfigMaps } from './harness/webhooks.js';

const policies = Policies.shared(2, ['--log-level=debug']);
const { world } = policies;
const [TEAM, CORP, NEXT] = ['Team', 'Corp', 'Next'].map((name) => makeAuthority(name));
const QUICK = { policy: 'rollout: {soak: 0s}' };
const selecting = (policy) => ({ namespaceSelector: { matchLabels: { policy } } });
const certificatesIn = (found) => found?.data['ca-bundle.crt'].split(/(?=-----BEGIN)/).toSorted();
const certificatesOf = (...authorities) => authorities.map(({ certificate }) => certificate).toSorted();
const trustedBy = async (pod) =>
  certificatesIn(await world.get('ConfigMap', `${pod.metadata.namespace}/${bundleOf(pod)}`));

test("a pod gets one policy's hot-fix through another's mirror, and the CAs of both", async () => {
  await policies.namespace('both');
  await world.configure('both-a', { 'image-overrides': 'registry.example/starter: registry.example/starter:fix' });
  await world.configure('both-b', { ...MIRROR, proxy: 'httpsProxy: http://proxy.example:3128' });
  await policies.put('both-a', { ...selecting('both'), trust: { ...trusting(TEAM), clients: ['java'] } });
  await policies.put('both-b', { ...selecting('both'), trust: { ...trusting(CORP), clients: ['node'] } });
  for (const name of ['both-a', 'both-b']) await policies.status(name, 'RolledOut');
  const pod = await policies.create('both/web');
  assert.equal(imageOf(pod), 'mirror.example/starter:fix');
  assert.deepEqual(await trustedBy(pod), certificatesOf(TEAM, CORP));
  const names = pod.spec.containers[0].env.map(({ name }) => name);
  for (const name of ['JAVA_TOOL_OPTIONS', 'NODE_EXTRA_CA_CERTS', 'HTTPS_PROXY']) assert.ok(names.includes(name), name);
  for (const name of ['both-a', 'both-b']) {
    const { diagnostics, unfittedPods } = await policies.status(name, 'RolledOut', (it) => it.workloads.current === 1);
    assert.deepEqual([diagnostics, unfittedPods], [[], 0]);
  }
});

test('where two set the same thing the first by name applies, and both say so', async () => {
  await policies.enforce('two');
  await world.configure('a-two', { 'image-mirrors': 'registry.example: first.example' });
  await policies.put('a-two', selecting('two'));
  await policies.status('a-two', 'RolledOut');
  assert.equal(imageOf(await policies.create('two/web')), 'first.example/starter:1');
  const said = 'the PodPolicies `a-two` and `two` both set a mirror for `registry.example`, and `a-two` applies';
  for (const name of ['a-two', 'two'])
    await policies.status(name, 'RolledOut', ({ diagnostics }) => diagnostics[0]?.message === said);
});

test('each policy restarts for its own changes alone, and a bad one stays at its limit', async () => {
  const keys = await policies.populate(
    'own',
    ['a', 'b', 'c'].map((name) => workload('Deployment', `own/${name}`)),
  );
  const limit = { policy: 'rollout: {soak: 0s, maxConcurrent: 1}' };
  await world.configure('own-mirror', { ...MIRROR, ...limit });
  await world.configure('own-trust', QUICK);
  await policies.put('own-mirror', { ...selecting('own'), restart: true });
  await policies.put('own-trust', { ...selecting('own'), restart: true, trust: trusting(TEAM) });
  for (const name of ['own-mirror', 'own-trust'])
    await policies.status(name, 'RolledOut', ({ workloads }) => workloads.current === 3);
  const rollouts = () => Promise.all(keys.map((key) => world.rollouts(key)));
  assert.deepEqual(await rollouts(), [3, 3, 3]);

  const quiet = { ...selecting('own'), trust: trusting(NEXT) };
  await policies.revise('own-trust', () => policies.put('own-trust', quiet));
  const { bundle, nextBundle } = await policies.status(
    'own-trust',
    'RolledOut',
    ({ workloads }) => workloads.left === 3,
  );
  assert.deepEqual(
    [bundle, nextBundle].map(({ upcoming }) => upcoming[0].subject),
    ['CN=Team', 'CN=Next'],
  );
  await policies.status('own-mirror', 'RolledOut', ({ workloads }) => workloads.current === 3);
  assert.deepEqual(await rollouts(), [3, 3, 3]);

  await world.configure('own-mirror', { 'image-mirrors': 'registry.example: broken.example', ...limit });
  await eventually(() => world.failPods('own', { waiting: { reason: 'ErrImagePull' } }, 'Pending'));
  await policies.status('own-mirror', 'RolloutFailed');
  await policies.put('own-trust', { ...quiet, restart: true });
  await eventually(async () => (await world.get('PodPolicy', 'own-trust')).status.workloads.current >= 2);
  const pods = await policies.pods('own');
  assert.equal(pods.filter((pod) => imageOf(pod).includes('broken')).length, 1);

  await world.configure('own-mirror', { ...MIRROR, ...limit });
  for (const name of ['own-mirror', 'own-trust'])
    await policies.status(name, 'RolledOut', ({ workloads }) => workloads.current === 3);
  for (const pod of await policies.pods('own')) assert.deepEqual(await trustedBy(pod), certificatesOf(NEXT));
});

test('where the bundle of both is refused, a rotation waits, and a new policy takes no CA away', async () => {
  await policies.populate('tight', [workload('Deployment', 'tight/web')]);
  await policies.enforce('tight', { trust: trusting(CORP) });
  const allow = await refuseConfigMaps(world, 'tight');
  const put = (authority) => policies.put('a-tight', { ...selecting('tight'), trust: trusting(authority) });
  await put(TEAM);
  await policies.status('a-tight', 'RolledOut', ({ namespacesWithoutBundle }) => namespacesWithoutBundle.length === 1);
  assert.deepEqual(await trustedBy(await policies.create('tight/first')), certificatesOf(CORP));

  await allow();
  await eventually(async () =>
    assert.deepEqual(await trustedBy(await policies.admit('tight')), certificatesOf(CORP, TEAM)),
  );
  await policies.create('tight/second');
  await refuseConfigMaps(world, 'tight');
  await put(NEXT);
  await policies.status('a-tight', 'ApplyRejected');
  assert.deepEqual(await trustedBy(await policies.create('tight/third')), certificatesOf(CORP, TEAM));
});

/** As cert-manager writes it. */
const issued = (name, { certificate, key }) =>
  object('Secret', `${SYSTEM}/${name}`, {
    type: 'kubernetes.io/tls',
    data: { 'ca.crt': btoa(certificate), 'tls.crt': btoa(certificate), 'tls.key': btoa(key) },
  });

test('a CA in a Secret is rotated: the published ConfigMaps follow, and what `diff --cluster` foretold restarts', async () => {
  const optedOut = workload('Deployment', 'issued/apart');
  optedOut.spec.template.metadata.annotations = { 'fitout.dev/trust': 'false' };
  const keys = await policies.populate('issued', [
    workload('Deployment', 'issued/web'),
    workload('StatefulSet', 'issued/db', {}, { replicas: 2 }),
    workload('Deployment', 'issued/single', {}, { strategy: { type: 'Recreate' } }),
    optedOut,
  ]);
  await policies.namespace('issued-own', 'issued');
  await world.put(configMap('issued-own/corp-ca', { mine: 'yes' }), issued('issuer', CORP));
  await world.configure('issued', QUICK);
  const trust = { sources: [{ secret: 'issuer' }], privateOnly: true, publishAs: 'corp-ca' };
  await policies.put('issued', { restart: true, trust });
  await policies.status('issued', 'RolledOut', ({ diagnostics }) =>
    diagnostics.some(({ message }) => /issued-own\/corp-ca is not Fitout's/.test(message)),
  );
  const published = async (namespace) => certificatesIn(await world.get('ConfigMap', `${namespace}/corp-ca`));
  assert.deepEqual(await published('issued'), certificatesOf(CORP));

  const next = world.plane.file('next.json', JSON.stringify(issued('issuer', NEXT)));
  const { stdout, stderr } = fitout(['diff', '--kubeconfig', world.plane.kubeconfig, '--new-with', next, '-o', 'json']);
  const foretold = JSON.parse(stdout).restarts.map(({ id }) => id);
  const kinds = ['Deployment', 'StatefulSet', 'Deployment', 'Deployment'];
  const generations = () =>
    Promise.all(keys.map(async (key, at) => (await world.get(kinds[at], key)).metadata.generation));
  const before = await generations();
  await policies.revise('issued', () => world.put(issued('issuer', NEXT)));
  const restarted = (await generations()).flatMap((now, at) =>
    now > before[at] ? `apps/${kinds[at]}/${keys[at]}` : [],
  );
  const expected = ['apps/Deployment/issued/web', 'apps/StatefulSet/issued/db'];
  assert.deepEqual([foretold, restarted], [expected, expected], stderr);

  await policies.namespace('issued-late', 'issued');
  for (const namespace of ['issued', 'issued-late'])
    await eventually(async () => assert.deepEqual(await published(namespace), certificatesOf(NEXT)));
  await world.patch('ConfigMap', 'issued/corp-ca', { data: { 'ca-bundle.crt': TEAM.certificate } });
  await eventually(async () => assert.deepEqual(await published('issued'), certificatesOf(NEXT)));
  assert.deepEqual((await world.get('ConfigMap', 'issued-own/corp-ca')).data, { mine: 'yes' });

  await policies.put('issued', { trust: { ...trust, sources: [{ secret: 'issuer', keys: ['tls.key'] }] } });
  await policies.status('issued', 'CaPrivateKey');
  const stored = await world.plane.kubectl(['get', 'configmaps,podpolicies,events', '-A', '-o', 'json']);
  const everything = [stored, stdout, stderr, ...policies.replicas.all.map(({ logs }) => JSON.stringify(logs))].join();
  for (const { key } of [CORP, NEXT])
    for (const part of [key.split('\n')[2], btoa(key).slice(80, 140)]) assert.ok(!everything.includes(part));
});

const login = (key, password, type = 'kubernetes.io/dockerconfigjson') =>
  object('Secret', key, { type, data: { '.dockerconfigjson': btoa(JSON.stringify({ auths: { a: { password } } })) } });

test("a pull secret is copied and kept current, but never over another's, and no other Secret is", async () => {
  const passwordIn = async (namespace) =>
    /"password":"(\w+)/.exec(
      atob((await world.get('Secret', `${namespace}/login`))?.data['.dockerconfigjson'] ?? ''),
    )?.[1];
  await policies.namespace('pull-own', 'pull');
  await world.put(
    login('pull-own/login', 'mine'),
    login(`${SYSTEM}/login`, 'one'),
    login(`${SYSTEM}/other`, 'x', 'Opaque'),
  );
  await policies.enforce('pull', {}, { ...MIRROR, 'image-pull-secrets': '[login, other]' });
  assert.equal(await passwordIn('pull'), 'one');
  assert.equal(await world.get('Secret', 'pull/other'), undefined);

  await world.put(login(`${SYSTEM}/login`, 'two'));
  for (const namespace of ['pull-late', 'pull-left']) await policies.namespace(namespace, 'pull');
  for (const namespace of ['pull', 'pull-late', 'pull-left'])
    await eventually(async () => assert.equal(await passwordIn(namespace), 'two'));
  await policies.create('pull-late/web');
  for (const namespace of ['pull-late', 'pull-left']) await policies.namespace(namespace, 'none');
  await world.gone('Secret', 'pull-left/login');
  assert.deepEqual([await passwordIn('pull-late'), await passwordIn('pull-own')], ['two', 'mine']);
  const { diagnostics } = await policies.status('pull', 'RolledOut', (it) => it.diagnostics.length === 2);
  assert.deepEqual(diagnostics.map(({ message }) => message).toSorted(), [
    'Secret fitout-system/other is not copied, as its type is not that of a pull secret',
    "Secret pull-own/login is not Fitout's, and is left as it is",
  ]);
});
