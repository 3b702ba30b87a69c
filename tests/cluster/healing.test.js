// Pods that change after they are fitted, that missed the webhook, or that would be worse off for it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fitout } from '../hosts/hosts.js';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { crd, cronJob, imageOf, isReady, object, ownedBy, workload } from './harness/objects.js';
import { bundleOf, MIRROR, Policies, trusting } from './harness/policies.js';
import { eventually } from './harness/processes.js';
import { laterWebhook, refuseConfigMaps } from './harness/webhooks.js';

const policies = Policies.shared(1);
const { world } = policies;
const TRUST = trusting(makeAuthority('Corp'));
const LOGIN = { ...MIRROR, 'image-pull-secrets': '[mirror-login]' };
const CANNOT_PULL = { waiting: { reason: 'ImagePullBackOff' } };
const recordOf = (pod) => JSON.parse(pod.metadata.annotations['fitout.dev/fitted']);
const running = (image) => ({ containers: [{ name: 'app', image }] });
const setImage = (key, image) => world.patch('Pod', key, { spec: running(image) });

async function withoutWebhook(work) {
  await policies.replicas.stop();
  await work();
  await policies.restartReplicas();
}

test('an image that is changed on a running pod is fitted, and one that missed that is not called current', async () => {
  await policies.enforce('inplace', { trust: TRUST });
  await policies.create('inplace/web');
  await world.plane.kubectl(['set', 'image', '-n', 'inplace', 'pod/web', 'app=registry.example/web:2']);
  const pod = await world.get('Pod', 'inplace/web');
  assert.deepEqual(recordOf(pod).images.app, ['registry.example/web:2', 'mirror.example/web:2']);
  assert.equal(imageOf(pod), 'mirror.example/web:2');
  await policies.status(
    'inplace',
    'RolledOut',
    ({ workloads, unfittedPods }) => workloads.current === 1 && !unfittedPods,
  );

  await withoutWebhook(() =>
    world.plane.kubectl(['set', 'image', '-n', 'inplace', 'pod/web', 'app=registry.example/web:3']),
  );
  assert.match((await policies.listed('inplace', '/Pod/inplace/web', 'left')).message, /`app` was changed after/);
});

test('no other update of a pod waits for the webhook', async () => {
  await policies.enforce('strict', { failurePolicy: 'Fail' });
  await policies.create('strict/web');
  await withoutWebhook(async () => {
    await world.patch('Pod', 'strict/web', { metadata: { labels: { a: 'b' } } });
    await assert.rejects(setImage('strict/web', 'registry.example/web:2'), /failed calling webhook/);
  });
});

test('ephemeral containers are found by name, and are mirrored only if the pod can log in', async () => {
  await policies.namespace('debug');
  await policies.create('debug/older', running('local.example/web:1'));
  await policies.enforce('debug', {}, LOGIN);
  await policies.create('debug/web', running('local.example/web:1'));
  const add = (pod, name) => {
    const patch = { spec: { ephemeralContainers: [{ name, image: `registry.example/${name}:1` }] } };
    return world.plane.kubectl([
      'patch',
      'pod',
      pod,
      '-n',
      'debug',
      '--subresource=ephemeralcontainers',
      '-p',
      JSON.stringify(patch),
    ]);
  };
  for (const name of ['first', 'second']) for (const pod of ['web', 'older']) await add(pod, name);
  const seen = async (key) => {
    const { ephemeralContainers, imagePullSecrets } = (await world.get('Pod', key)).spec;
    return [ephemeralContainers.map(({ image }) => image), imagePullSecrets];
  };
  assert.deepEqual(await seen('debug/web'), [
    ['mirror.example/second:1', 'mirror.example/first:1'],
    [{ name: 'mirror-login' }],
  ]);
  assert.deepEqual(await seen('debug/older'), [['registry.example/second:1', 'registry.example/first:1'], undefined]);
  await policies.status('debug', 'RolledOut', ({ workloads }) => workloads.current === 2);
});

test("a later webhook's edit to a proxy variable is kept when its sidecar is fitted", async (t) => {
  await policies.enforce('meshed', { trust: TRUST }, { proxy: 'httpsProxy: http://proxy.example:3128' });
  await laterWebhook(t, world, 'meshed', ({ spec }) => {
    const { env } = spec.containers[0];
    const edit = (name, value) => {
      const at = env.findIndex((it) => it.name === name);
      return { op: 'replace', path: `/spec/containers/0/env/${at}/value`, value: value(env[at].value) };
    };
    return [
      edit('NO_PROXY', (own) => `${own},vault.example`),
      edit('SSL_CERT_FILE', () => '/vault/ca.pem'),
      { op: 'add', path: '/spec/containers/-', value: { name: 'agent', image: 'agent:1' } },
    ];
  });
  await eventually(async () => (await policies.admit('meshed')).spec.containers.length === 2);
  const { containers } = (await policies.admit('meshed')).spec;
  const [app, agent] = containers.map(({ env }) => Object.fromEntries(env.map(({ name, value }) => [name, value])));
  assert.match(app.NO_PROXY, /,vault\.example(,|$)/);
  assert.deepEqual([app.SSL_CERT_FILE, agent.HTTPS_PROXY], ['/vault/ca.pem', 'http://proxy.example:3128']);
});

test('a pod that missed the webhook and cannot pull is corrected in place, and one that runs is left', async () => {
  await policies.enforce(
    'missed',
    {},
    { 'image-mirrors': 'broken.example: mirror.example\nregistry.example: mirror.example' },
  );
  let uid;
  await withoutWebhook(async () => {
    uid = (await policies.create('missed/stuck', running('broken.example/web:1'))).metadata.uid;
    await policies.create('missed/runs');
    await eventually(async () => isReady(await world.get('Pod', 'missed/runs')));
    await world.failPods('missed', CANNOT_PULL, 'Pending');
  });
  const pod = await eventually(async () => {
    const found = await world.get('Pod', 'missed/stuck');
    return isReady(found) && found;
  });
  assert.deepEqual([imageOf(pod), pod.metadata.uid], ['mirror.example/web:1', uid]);
  const { outdated } = await policies.status('missed', 'RolledOut', ({ workloads }) => workloads.current === 1);
  assert.deepEqual(
    outdated.map(({ id }) => id),
    ['/Pod/missed/runs'],
  );
  assert.equal(imageOf(await world.get('Pod', 'missed/runs')), 'registry.example/starter:1');
  assert.match(
    await world.plane.kubectl(['events', '-n', 'missed', '--for=pod/stuck']),
    /Healed .*PodPolicy missed corrects it/,
  );
});

test('the images of an operator that keeps replacing its pod are left, and status names it', async () => {
  await world.plane.apply(crd('example.com', 'Notebook'));
  await policies.enforce('data');
  for (const name of ['picky', 'scaled'])
    await eventually(() => world.put(object('Notebook', `data/${name}`)).then(() => true));
  const make = async (owner, name) => {
    const pod = object('Pod', `data/${name}`, { spec: running('registry.example/sql:16') });
    await world.put(ownedBy(await world.get('Notebook', `data/${owner}`), pod));
    return imageOf(await world.get('Pod', `data/${name}`));
  };
  for (const index of [1, 2, 3, 4, 5]) await make('scaled', `scaled-${index}`);
  for (const index of [1, 2, 3, 4, 5]) await world.delete('Pod', `data/scaled-${index}`);
  let passes = 0;
  while ((await make('picky', 'picky-1')) !== 'registry.example/sql:16') {
    assert.ok(++passes < 50);
    await world.plane.kubectl(['delete', 'pod', 'picky-1', '-n', 'data']);
  }
  const { diagnostics } = await policies.status('data', 'RolledOut', ({ workloads }) => workloads.left === 1);
  assert.match(
    `${diagnostics[0].message} ${diagnostics[0].help}`,
    /Notebook data\/picky keeps replacing.* own settings/,
  );
  assert.equal(await make('scaled', 'scaled-6'), 'mirror.example/sql:16');

  // It is healed once if it cannot pull, in case the owner was listed wrongly.
  world.slowNamespaces.add('data');
  for (const expected of ['mirror.example/sql:16', 'registry.example/sql:16']) {
    await world.delete('Pod', 'data/picky-1');
    // A real node takes longer to give up on a pull than the leader takes to note the deletion.
    if (expected.startsWith('registry'))
      await eventually(
        async () => (await world.get('PodPolicy', 'data')).status.ownersKeepingImages[0].undoesHealing === true,
      );
    await make('picky', 'picky-1');
    await world.failPods('data', CANNOT_PULL, 'Pending');
    await sleep(2000);
    await eventually(async () => assert.equal(imageOf(await world.get('Pod', 'data/picky-1')), expected));
  }
});

test('a pod whose account enforces mountable secrets gets only what that allows, until it lists the secret', async () => {
  await policies.namespace('locked');
  const annotations = { 'kubernetes.io/enforce-mountable-secrets': 'true' };
  await world.put(object('ServiceAccount', 'locked/app', {}, { annotations }));
  await policies.populate('locked', [workload('Deployment', 'locked/web', { serviceAccountName: 'app' })]);
  const settings = { ...LOGIN, proxy: 'httpsProxy: http://me:secret@proxy.example', policy: 'rollout: {soak: 0s}' };
  await policies.enforce('locked', { restart: true, trust: TRUST }, settings);
  const [pod] = await policies.pods('locked');
  assert.deepEqual(
    [imageOf(pod), pod.spec.imagePullSecrets, Boolean(bundleOf(pod))],
    ['registry.example/starter:2.25.3', undefined, true],
  );
  const { diagnostics } = await policies.status('locked', 'RolledOut');
  assert.match(
    diagnostics.map(({ message }) => message).join(),
    /`app` enforces .* must list `mirror-login` under `imagePullSecrets`/,
  );
  await policies.listed('locked', 'apps/Deployment/locked/web', 'left');

  await world.patch('ServiceAccount', 'locked/app', { imagePullSecrets: [{ name: 'mirror-login' }] });
  await world.podsRun('locked/web', 'mirror.example/starter:2.25.3');
});

test('the first pods of a new namespace mount the bundle if it can be created there, and else start without', async () => {
  await policies.enforce('quota', { trust: TRUST });
  for (const index of [1, 2, 3, 4, 5, 6]) {
    const [namespace, isFull] = [`quota-${index}`, index % 2 === 0];
    await world.namespace(namespace);
    await policies.admit(namespace);
    if (isFull) await refuseConfigMaps(world, namespace);
    await policies.namespace(namespace, 'quota');
    for (const pod of await Promise.all(['a', 'b'].map((name) => policies.create(`${namespace}/${name}`)))) {
      assert.equal(bundleOf(pod) === undefined, isFull || !pod.metadata.annotations, namespace);
      if (bundleOf(pod)) assert.ok(await world.get('ConfigMap', `${namespace}/${bundleOf(pod)}`));
    }
  }
});

test('a pod that waits for a bundle which its namespace refuses is replaced, or reported', async () => {
  await policies.enforce('stranded', { restart: true, trust: TRUST }, { policy: 'rollout: {soak: 0s}' });
  world.slowNamespaces.add('stranded');
  await world.put(workload('Deployment', 'stranded/web'));
  const name = bundleOf(await policies.create('stranded/lone'));
  await eventually(async () => (await policies.pods('stranded')).length === 2);
  await refuseConfigMaps(world, 'stranded');
  await world.delete('ConfigMap', `stranded/${name}`);
  await eventually(async () => {
    await world.failPods('stranded', { waiting: { reason: 'ContainerCreating' } }, 'Pending');
    assert.deepEqual((await world.podsOf('stranded/web')).map(bundleOf), [undefined]);
  });
  await policies.status('stranded', 'RolledOut', ({ diagnostics }) =>
    diagnostics.some(({ message }) => message.startsWith(`Pod stranded/lone needs the ConfigMap \`${name}\``)),
  );
});

test('a pod that cannot pull gets its own image back where the pull secret is refused', async () => {
  const data = { '.dockerconfigjson': btoa('{"auths": {}}') };
  await world.put(object('Secret', `${SYSTEM}/refused`, { type: 'kubernetes.io/dockerconfigjson', data }));
  await policies.namespace('nologin');
  await refuseConfigMaps(world, 'nologin');
  await policies.enforce(
    'nologin',
    {},
    { 'image-mirrors': 'registry.example: broken.example', 'image-pull-secrets': '[refused]' },
  );
  assert.equal(imageOf(await policies.create('nologin/web')), 'broken.example/starter:1');
  await world.failPods('nologin', CANNOT_PULL, 'Pending');
  await eventually(async () => isReady(await world.get('Pod', 'nologin/web')));
  assert.equal(imageOf(await world.get('Pod', 'nologin/web')), 'registry.example/starter:1');
});

test('an audit lists what has no pods at the moment, in status and in `explain`', async () => {
  await policies.populate('nightly', [workload('Deployment', 'nightly/web')]);
  await world.put(cronJob('nightly/backup'), workload('Deployment', 'nightly/idle', {}, { replicas: 0 }));
  await world.configure('nightly', MIRROR);
  await policies.put('nightly', { mode: 'Audit' });
  const { outdated } = await policies.status('nightly', 'Audited', ({ workloads }) => workloads.left === 3);
  const get = async (name, ...args) =>
    world.plane.file(name, await world.plane.kubectl(['get', '-o', 'yaml', ...args]));
  const context = [
    await get('dump.yaml', 'namespaces,deployments,cronjobs,pods', '-n', 'nightly'),
    await get('settings.yaml', 'configmaps', '-n', SYSTEM),
  ];
  const { stdout } = fitout([
    'explain',
    await get('policy.yaml', 'podpolicy/nightly'),
    ...context.flatMap((it) => ['--with', it]),
    '-o',
    'json',
  ]);
  const listed = [
    outdated.map(({ id, message }) => [id, message]),
    JSON.parse(stdout).operands[0].policy.workloads.map(({ id, reason }) => [id, reason]),
  ];
  for (const list of listed) {
    assert.deepEqual(
      list.map(([id]) => id),
      ['apps/Deployment/nightly/idle', 'apps/Deployment/nightly/web', 'batch/CronJob/nightly/backup'],
    );
    for (const [, text] of list) assert.match(text, /-> mirror\.example\/starter/);
  }
});
