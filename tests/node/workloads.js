// What the pods do that Fitout has fitted.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fitout } from '../hosts/hosts.js';
import { SYSTEM } from '../cluster/harness/fitout.js';
import { configMap, imageOf, object, operand, workload } from '../cluster/harness/objects.js';
import { stopsAt } from '../cluster/harness/pacing.js';
import { eventually } from '../cluster/harness/processes.js';
import * as commands from '../registry/commands.js';
import * as site from '../registry/site.js';
import { manifestOf } from '../registry/stock.js';
import { NODE_ADDRESS } from './daemons.js';
import { ARCHITECTURE, pushForTwoPlatforms } from './images.js';
import { configure, install, mirrored, pods, policies, PULLED, pullSecret, registry, world } from './cluster.js';

/** Gives the seconds until the Operand's status says this. */
async function says(key, pattern) {
  const start = performance.now();
  await eventually(async () => assert.match((await world.get('Operand', key)).status.conditions[0].message, pattern));
  return Math.round((performance.now() - start) / 1000);
}

test("the console plugin's image holds the plugin where its server looks", async () => {
  const containers = [
    {
      name: 'check',
      image: `${registry.host}/fitout-console-plugin:test`,
      command: ['sh', '-c', 'nginx -e stderr -v && test -r /usr/share/fitout/plugin-manifest.json'],
    },
  ];
  const spec = { restartPolicy: 'Never', imagePullSecrets: [{ name: 'pull' }], containers };
  await world.namespace('console');
  await world.put(pullSecret('console'));
  await eventually(() => world.put(object('Pod', 'console/check', { spec })));
  await eventually(async () => assert.equal((await world.get('Pod', 'console/check')).status.phase, 'Succeeded'));
});

/** Saves a Pod and an image that no manifest names, and stops their registry. Gives `fitout load`. */
async function crossTheGap(name, flags = '') {
  const outside = await site.Registry.start(`outside-${name}`);
  const { other } = await pushForTwoPlatforms(outside, `${name}/app`);
  await pushForTwoPlatforms(outside, `${name}/agent`);
  const access = `--registry-ca ca.crt --authfile ${site.writeAuthFile('gap.json', [outside.host, registry.host])}`;
  const pod = (image) =>
    object('Pod', `${name}/${image}`, {
      spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: `${outside.host}/${name}/${image}:1` }] },
    });
  const save = `save - --archive ${name}.tar --extra-image ${outside.host}/${name}/agent:1 ${access} ${flags}`;
  commands.assertSucceeds(await commands.fitout(save, { input: JSON.stringify(pod('app')) }));
  outside.stop();
  await world.namespace(name);
  const load = async (more) =>
    commands.assertSucceeds(
      await commands.fitout(`load ${name}.tar --mirror *=${registry.host}/gap ${access} ${more}`),
    );
  const hasOther = async () =>
    Boolean(await manifestOf(registry, `gap/${outside.host.replace(':', '-')}/${name}/app`, other.digest));
  return { load, hasOther, agent: pod('agent'), source: outside.host };
}

const succeeds = (key) => eventually(async () => assert.equal((await world.get('Pod', key)).status.phase, 'Succeeded'));

for (const [name, flags] of [
  ['all-platforms', ''],
  ['one-platform', `--arch linux/${ARCHITECTURE}`],
]) {
  test(`with ${name}, a pod runs after save and load, and so does one that pulls through hosts.toml`, async () => {
    const { load, hasOther, agent, source } = await crossTheGap(name, flags);
    await world.put(pullSecret(name));
    await world.plane.kubectl(['apply', '-f', site.write('fitted.yaml', await load('--pull-secret pull'))]);
    await succeeds(`${name}/app`);
    assert.equal(await hasOther(), flags === '');

    await load('-o containerd --hosts-dir certs.d');
    await world.put(pullSecret(name, source));
    await world.put({ ...agent, spec: { ...agent.spec, imagePullSecrets: [{ name: 'pull' }] } });
    await succeeds(`${name}/agent`);
  });
}

function makeSite(name) {
  const { cert: ca } = site.makeCertificate(name, '-addext', 'keyUsage=keyCertSign');
  const issuer = ['-CA', `${name}.crt`, '-CAkey', `${name}.key`, '-addext', 'basicConstraints=CA:FALSE'];
  const identity = site.makeCertificate(`${name}-server`, '-addext', `subjectAltName=IP:${NODE_ADDRESS}`, ...issuer);
  return { ca: String(ca), identity };
}

/** A TLS server, and a container that keeps calling it. */
async function serveTls(t, identity, port) {
  const server = createServer(identity, (_, response) => response.end());
  await once(server.listen(port, NODE_ADDRESS), 'listening');
  t.after(() => server.close().closeAllConnections());
  const script = `const agent = new https.Agent({ maxCachedSessions: 0 });
    setInterval(() => https.get('https://${NODE_ADDRESS}:${port}', { agent }, (it) => it.resume()).on('error', () => {}), 300)`;
  const client = {
    name: 'app',
    image: 'registry.example/node:22',
    command: ['node', '--use-openssl-ca', '--eval', script],
  };
  return { server, client, isCalled: () => once(server, 'request', { signal: AbortSignal.timeout(120_000) }) };
}

test('under a PodPolicy, a pod that knows nothing of Fitout pulls from the mirror and trusts the private CA', async (t) => {
  const { ca, identity } = makeSite('corp');
  const { client, isCalled } = await serveTls(t, identity, 8444);
  await policies.namespace('corp');
  await configure('corp');
  await policies.authority('corp-ca', ca);
  await policies.put('corp', { trust: { sources: [{ configMap: 'corp-ca' }], privateOnly: true } });
  await policies.status('corp', 'RolledOut');
  await eventually(async () => Boolean((await policies.admit('corp')).metadata.annotations));
  await world.put(workload('Deployment', 'corp/client', { containers: [client] }));
  await isCalled();
  assert.equal((await pods('corp'))[0].spec.containers[0].image, `${registry.host}/mirror/node:22`);
});

test('a pod in a new namespace pulls from a mirror that needs a password, with no step by its owner', async (t) => {
  await configure('fresh');
  await policies.put('fresh', {});
  await policies.status('fresh', 'RolledOut');
  const started = performance.now();
  await policies.namespace('fresh');
  await world.put(workload('Deployment', 'fresh/web', { containers: [PULLED] }));
  await world.podsRun('fresh/web', mirrored('2.25.3'));
  t.diagnostic(`it ran after ${Math.round((performance.now() - started) / 1000)} s`);
});

test('pods that were created while no replica ran, and cannot pull, run from the mirror once one is back', async (t) => {
  await configure('outage');
  await policies.namespace('outage');
  await policies.put('outage', {});
  await policies.status('outage', 'RolledOut');
  const scale = (replicas) => world.patch('Deployment', `${SYSTEM}/fitout-admission`, { spec: { replicas } });
  await scale(0);
  await eventually(async () =>
    (await pods(SYSTEM)).every(({ metadata }) => !metadata.name.startsWith('fitout-admission')),
  );
  // The first can be corrected in place. The second lacks the login, so it has to be replaced.
  const spec = { containers: [PULLED], imagePullSecrets: [{ name: 'pull' }] };
  await world.put(object('Pod', 'outage/lone', { spec }, { labels: { app: 'lone' } }));
  await world.put(workload('Deployment', 'outage/web', { containers: [PULLED] }));
  const cannotPull = ({ status }) => /Image/.test(status.containerStatuses?.[0].state.waiting?.reason);
  await eventually(async () => (await pods('outage')).filter(cannotPull).length === 2);
  const { uid } = (await world.get('Pod', 'outage/lone')).metadata;

  const started = performance.now();
  await scale(1);
  for (const name of ['lone', 'web']) {
    await world.podsRun(`outage/${name}`, mirrored('2.25.3'));
    t.diagnostic(`${name} ran after ${Math.round((performance.now() - started) / 1000)} s`);
  }
  assert.equal((await world.get('Pod', 'outage/lone')).metadata.uid, uid);
});

test('an image is pulled through a mirror, and a TLS call works across a rotation, under a read-only /etc/ssl/certs', async (t) => {
  const [first, second] = ['first', 'second'].map(makeSite);
  const { server, client, isCalled } = await serveTls(t, first.identity, 8443);
  const container = { ...client, volumeMounts: [{ name: 'certs', mountPath: '/etc/ssl/certs', readOnly: true }] };
  const source = ({ ca }) => configMap('tls-a/platform-ca', { 'ca-bundle.crt': ca });
  await install(
    'tls',
    ['tls-a'],
    'Deployment',
    { containers: [container], volumes: [{ name: 'certs', emptyDir: {} }] },
    [source(first)],
  );
  await isCalled();
  assert.equal((await pods('tls-a'))[0].status.containerStatuses[0].image, `${registry.host}/mirror/node:22`);

  server.setSecureContext(second.identity);
  await once(server, 'tlsClientError');
  await world.put(source(second));
  await isCalled();
  assert.equal(await world.rollouts('tls-a/one'), 2);
});

/** Waits for a pod that prints its variables, and gives those. */
async function variablesOf(namespace, name) {
  await eventually(async () =>
    assert.equal((await world.get('Pod', `${namespace}/${name}`)).status.phase, 'Succeeded'),
  );
  return JSON.parse(
    (await world.get('Pod', `${namespace}/${name}`)).status.containerStatuses[0].state.terminated.message,
  );
}

for (const way of ['render', 'PodPolicy']) {
  test(`by ${way}, a pod keeps its envFrom values beside ours, and its account's pull secret`, async () => {
    const namespace = way.toLowerCase();
    const { ca } = makeSite(`${namespace}-ca`);
    const account = object('ServiceAccount', `${namespace}/app`, { imagePullSecrets: [{ name: 'pull' }] });
    const own = { NO_PROXY: 'billing.example', JAVA_TOOL_OPTIONS: '-Xmx512m', SSL_CERT_FILE: '/own.pem' };
    await policies.namespace(namespace);
    await world.put(pullSecret(namespace), account, object('Secret', `${namespace}/own`, { stringData: own }));
    const script = `const store = fs.statSync('/etc/ssl/certs/ca-bundle/truststore.p12').size;
      const names = ['NO_PROXY', 'JAVA_TOOL_OPTIONS', 'SSL_CERT_FILE', 'https_proxy', 'REQUESTS_CA_BUNDLE'];
      fs.writeFileSync('/dev/termination-log', JSON.stringify([store, ...names.map((name) => process.env[name])]))`;
    // Only the account's secret opens the registry, and only a real pull asks for it.
    const container = { name: 'app', image: 'registry.example/node:22', imagePullPolicy: 'Always' };
    const containers = [
      { ...container, command: ['node', '--eval', script], envFrom: [{ secretRef: { name: 'own' } }] },
    ];
    const pod = object('Pod', `${namespace}/app`, {
      spec: { serviceAccountName: 'app', restartPolicy: 'Never', containers },
    });
    const proxy = 'http://proxy.example:3128';
    if (way === 'render') {
      const clusterCa = async () => (await world.get('ConfigMap', `${namespace}/kube-root-ca.crt`)) ?? false;
      const context = [account, await eventually(clusterCa)];
      const flags = [
        ...['--mirror', `registry.example=${registry.host}/mirror`, '--pull-secret', 'absent', '--proxy', proxy],
        ...['--ca-bundle', site.write('own-ca.pem', ca), '--strict', '--allow=ca-expiring'],
        ...['--with', site.write('context.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: context }))],
      ];
      const { stdout, stderr, status } = fitout(['render', '-', ...flags], JSON.stringify(pod));
      assert.equal(status, 0, stderr);
      await world.plane.kubectl(['apply', '-f', site.write('rendered.yaml', stdout)]);
    } else {
      await configure(namespace, { 'image-pull-secrets': '[absent]', proxy: `httpsProxy: ${proxy}` });
      await policies.put(namespace, { trust: { sources: [{ inline: ca }] } });
      await policies.status(namespace, 'RolledOut');
      await eventually(async () => Boolean((await policies.admit(namespace)).metadata.annotations));
      await world.put(pod);
    }
    const [store, list, java, ...others] = await variablesOf(namespace, 'app');
    assert.ok(store > 100_000);
    assert.match(list, /^billing\.example,[^$]*,\.svc,[^$]*$/);
    assert.match(java, /^-Djavax\.net\.ssl\.trustStore=\S+ -Dhttp[^$]* -Xmx512m$/);
    assert.deepEqual(others, ['/own.pem', proxy, '/etc/ssl/certs/ca-bundle/ca-bundle.crt']);
  });
}

test('an image that exits after five seconds stops at the first Operand, and its fix reaches all', async () => {
  const keys = ['exit-a/one', 'exit-b/one', 'exit-c/one'];
  await install('exit', ['exit-a', 'exit-b', 'exit-c'], 'Deployment');
  await configure('exit', {
    policy: 'rollout: {maxConcurrent: 1}',
    'image-overrides': 'starter: registry.example/starter:exits',
  });
  // Well past the default soak, and through several restarts.
  await sleep(75_000);
  const images = await Promise.all(keys.map((key) => world.image(key)));
  assert.deepEqual(images.toSorted(), ['2.25.3', '2.25.3', 'exits'].map(mirrored));
  await says(
    keys[images.indexOf(mirrored('exits'))],
    /pod one-\S+ keeps crashing with `\S+starter:exits` \(CrashLoopBackOff.*exit code 1/,
  );

  await configure('exit', {
    policy: 'rollout: {maxConcurrent: 1, soak: 5s}',
    'image-overrides': 'starter: registry.example/starter:fixed',
  });
  for (const key of keys) await world.runs(key, mirrored('fixed'));
});

test('an image that cannot be pulled stays at one Operand through a pause, an own edit and a new Operand', async () => {
  await configure('held');
  for (const namespace of ['held-0', 'held-1', 'held-2', 'held-new']) {
    await world.namespace(namespace);
    await world.put(pullSecret(namespace));
  }
  const keys = await world.fleet('held', 3);
  const policy = 'rollout: {maxConcurrent: 1, soak: 2s}';
  await configure('held', { policy, 'image-overrides': 'starter: registry.example/starter:missing' });
  const hasMissing = async (key) => (await world.podsOf(key)).map(imageOf).includes(mirrored('missing'));
  const [canary] = await stopsAt(1, keys, hasMissing);
  await says(canary, /cannot pull `\S+starter:missing`/);
  await world.patch('Deployment', canary, { spec: { paused: true } });

  const [edited, untouched] = keys.filter((key) => key !== canary);
  await world.put(operand(edited, 'held', { parameters: { replicas: 2 } }));
  await world.put(operand('held-new/one', 'held'));
  keys.push('held-new/one');
  await world.podsRun(edited, mirrored('2.25.3'), 2);
  for (const key of [untouched, 'held-new/one']) await world.podsRun(key, mirrored('2.25.3'));
  assert.deepEqual(await stopsAt(1, keys, hasMissing, 10), [canary]);

  await world.patch('Deployment', canary, { spec: { paused: false } });
  await configure('held', { policy, 'image-overrides': 'starter: registry.example/starter:fixed' });
  for (const key of keys) await world.podsRun(key, mirrored('fixed'), key === edited ? 2 : 1);
});

for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet']) {
  test(`a ${kind} whose image is missing names the pod, and a correction reaches it`, async (t) => {
    const name = kind.toLowerCase();
    const key = `${name}-a/one`;
    await install(name, [`${name}-a`], kind);
    await configure(name, { 'image-overrides': 'starter: registry.example/starter:missing' });
    const seconds = await says(
      key,
      /pod one-\S+ cannot pull `\S+starter:missing` \((ErrImagePull|ImagePullBackOff): .*not found/,
    );
    t.diagnostic(`said after ${seconds} s`);

    await configure(name, { 'image-overrides': 'starter: registry.example/starter:fixed' });
    if (kind === 'StatefulSet') {
      await says(key, /pod one-0 is not ready and has an earlier template/);
      const { help } = (await world.get('Operand', key)).status.diagnostics.find(({ code }) => code === 'pod-stuck');
      await world.plane.kubectl(/`kubectl (.*)`/.exec(help)[1].split(' '));
    }
    await eventually(async () => assert.equal((await world.ready(key)).images[0].image, mirrored('fixed')));
  });
}

test('a pod that fits on no node is named', async () => {
  await install('huge', ['huge-a'], 'Deployment');
  await world.patch('Deployment', 'huge-a/one', { spec: { template: { spec: { nodeSelector: { disk: 'none' } } } } });
  await says('huge-a/one', /pod one-\S+ for `\S+` cannot be scheduled \(Unschedulable: 0\/1 nodes/);
});
