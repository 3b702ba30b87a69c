// The proxy's password, the public roots and the cluster's CA, for Operands and for PodPolicies.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { rootCertificates } from 'node:tls';
import { makeAuthority } from '../support/authority.js';
import { SYSTEM } from './harness/fitout.js';
import { collectionOf, configMap, object, workload } from './harness/objects.js';
import { MIRROR, Policies } from './harness/policies.js';
import { eventually } from './harness/processes.js';

const policies = Policies.shared(1);
const { world } = policies;
const [corp, cluster] = ['Corp', 'Cluster'].map((name) => makeAuthority(name, 3000).certificate);
const urlWith = (password) => `http://me:${password}@proxy.example:3128`;
const login = (name, password) =>
  object('Secret', `${SYSTEM}/${name}`, { data: { httpsProxy: btoa(urlWith(password)) } });
const entryOf = (container, name) => container.env.find((entry) => entry.name === name);

async function addressIn(namespace, container) {
  const { name, key } = entryOf(container, 'HTTPS_PROXY').valueFrom.secretKeyRef;
  const secret = await world.get('Secret', `${namespace}/${name}`);
  assert.ok(secret, `there is no Secret ${namespace}/${name}`);
  return atob(secret.data[key]);
}

/** In no object but a Secret, and in no log. */
async function assertHidden(password, logs) {
  const kinds = ['ConfigMap', 'Deployment', 'Pod', 'Operand', 'PodPolicy', 'Inventory', 'ControllerRevision'];
  const lists = await Promise.all([...kinds.map(collectionOf), '/api/v1/events'].map((path) => world.plane.get(path)));
  const isSource = ({ metadata }) => metadata.name.endsWith('-config');
  const text = JSON.stringify([lists.flatMap(({ items }) => items.filter((item) => !isSource(item))), logs]);
  assert.ok(!text.includes(password) && !text.includes(btoa(urlWith(password))));
}

describe('an Operand', () => {
  before(() => world.started.then(() => world.start()));
  const containerOf = async (key) => (await world.get('Deployment', key)).spec.template.spec.containers[0];

  test('gets the password in a Secret, which follows a change and goes with it', async () => {
    await world.put(login('login', 'first-word'));
    await world.configure('app', { proxy: 'secret: login' });
    await world.install('app', { 'app-a/one': {} });
    assert.equal(await addressIn('app-a', await containerOf('app-a/one')), urlWith('first-word'));

    await world.put(login('login', 'second-word'));
    await eventually(async () => (await world.rollouts('app-a/one')) === 2);
    assert.equal(await addressIn('app-a', await containerOf('app-a/one')), urlWith('second-word'));
    await world.ready('app-a/one');
    await assertHidden('second-word', world.controller.logs);

    await world.delete('Secret', `${SYSTEM}/login`);
    assert.match((await world.condition('app-a/one', 'Stalled')).message, /login, which `proxy.secret` names/);
    await world.delete('Operand', 'app-a/one');
    await world.gone('Secret', 'app-a/one-fitout-proxy');
  });

  test("keeps its account's pull secret, and trusts the cluster's CA and the public roots", async () => {
    await world.namespace('api-a');
    await world.put(
      object('ServiceAccount', 'api-a/reader', { imagePullSecrets: [{ name: 'vendor' }] }),
      configMap(`${SYSTEM}/kube-root-ca.crt`, { 'ca.crt': cluster }),
    );
    await world.configure('api', { ...MIRROR, 'image-pull-secrets': '[pull]' });
    const files = { 'app.json': JSON.stringify(workload('Deployment', 'one', { serviceAccountName: 'reader' })) };
    const spec = {
      components: [{ name: 'app', manifests: ['app.json'] }],
      files,
      trust: { sources: [{ inline: corp }] },
    };
    await world.install('api', { 'api-a/one': {} }, spec);

    const pod = (await world.get('Deployment', 'api-a/one')).spec.template.spec;
    assert.deepEqual(pod.imagePullSecrets, [{ name: 'vendor' }, { name: 'pull' }]);
    assert.ok(entryOf(pod.containers[0], 'REQUESTS_CA_BUNDLE'));
    const bundle = (await world.get('ConfigMap', 'api-a/one-ca-bundle')).data['ca-bundle.crt'];
    assert.ok(bundle.includes(corp) && bundle.includes(cluster) && bundle.split('BEGIN').length > 100);
    const { bundle: summary, diagnostics } = await world.ready('api-a/one');
    assert.deepEqual([summary.certificates, summary.upcoming.map(({ subject }) => subject)], [1, ['CN=Corp']]);
    assert.deepEqual(diagnostics ?? [], []);
  });
});

describe('a PodPolicy', () => {
  const admitted = (namespace, spec) =>
    eventually(async () => {
      const pod = await policies.admit(namespace, spec);
      return Boolean(pod.metadata.annotations) && pod;
    });

  test('names the private CA as the next to expire, and the public roots apart', async () => {
    await policies.authority('public', rootCertificates.join('\n'));
    await policies.authority('corp', corp);
    await policies.put('expiry', { trust: { sources: [{ configMap: 'public' }, { configMap: 'corp' }] } });
    const { bundle } = await policies.status('expiry', 'RolledOut');
    assert.deepEqual(bundle.upcoming, [{ subject: 'CN=Corp', notAfter: bundle.nextExpiry }]);
    assert.ok(bundle.nextPublicExpiry < bundle.nextExpiry);
  });

  test('gives a pod with `envFrom` sources that exist, and a restart settles it', async () => {
    await policies.namespace('own');
    await world.put(object('Service', 'own/app', { spec: { ports: [{ port: 8080 }] } }));
    await world.configure('own', { proxy: 'httpsProxy: http://proxy.example:3128', policy: 'rollout: {soak: 0s}' });
    const env = [{ name: 'NO_PROXY', valueFrom: { secretKeyRef: { name: 'own', key: 'list' } } }];
    const containers = [
      { name: 'app', image: 'registry.example/app:1', env, envFrom: [{ secretRef: { name: 'own' } }] },
    ];
    await world.put(workload('Deployment', 'own/web', { containers }));
    await policies.put('own', { trust: { sources: [{ inline: corp }] }, restart: true });
    await policies.status('own', 'RolledOut', ({ workloads }) => workloads.current === 1);

    const [container] = (await eventually(async () => (await policies.pods('own')).at(-1) ?? false)).spec.containers;
    const sources = await Promise.all(
      container.envFrom.slice(0, -1).map(({ configMapRef }) => world.get('ConfigMap', `own/${configMapRef.name}`)),
    );
    const defaults = Object.assign({}, ...sources.map(({ data }) => data));
    assert.deepEqual([defaults.HTTPS_PROXY, defaults.JAVA_TOOL_OPTIONS], ['http://proxy.example:3128', '']);
    assert.equal(entryOf(container, 'SSL_CERT_FILE'), undefined);
    assert.match(entryOf(container, 'NO_PROXY').value, /^\$\(FITOUT_OWN_NO_PROXY\),.*,app:8080/);

    // A revision that gives these pods the same restarts nothing.
    const unused = { 'image-mirrors': 'other.example: mirror.example' };
    await policies.revise('own', () => world.patch('ConfigMap', `${SYSTEM}/own-config`, { data: unused }));
    assert.equal(await world.rollouts('own/web'), 2);
  });

  test('keeps the password in Secrets, for a new namespace also while the source is broken', async () => {
    await policies.namespace('login');
    await world.put(login('policy-login', 'third-word'));
    await world.configure('login', { proxy: 'secret: policy-login' });
    await policies.put('login', {});
    await policies.status('login', 'RolledOut');
    assert.equal(await addressIn('login', (await admitted('login')).spec.containers[0]), urlWith('third-word'));

    await policies.revise('login', () => world.put(login('policy-login', 'fourth-word')));
    await world.delete('Secret', `${SYSTEM}/policy-login`);
    await policies.status('login', 'ProxyInvalid');
    await policies.restartReplicas();
    await policies.namespace('late', 'login');
    const [container] = (await admitted('late')).spec.containers;
    assert.equal(await eventually(() => addressIn('late', container)), urlWith('fourth-word'));

    // The node's complaint is the only sign that the Secret has gone.
    const { name } = entryOf(container, 'HTTPS_PROXY').valueFrom.secretKeyRef;
    await world.put(workload('Deployment', 'late/web'));
    await world.delete('Secret', `late/${name}`);
    const waiting = { reason: 'CreateContainerConfigError', message: `secret "${name}" not found` };
    await eventually(() => world.failPods('late', { waiting }));
    assert.equal(await eventually(() => addressIn('late', container)), urlWith('fourth-word'));
    await assertHidden('fourth-word', []);

    const held = async () =>
      (await world.plane.get('/api/v1/namespaces/login/secrets')).items.map((it) => it.metadata.name);
    await eventually(async () => assert.deepEqual(await held(), [name]), { timeout: 120_000 });
  });

  test('takes a password out of the configuration, and stores it in no revision', async () => {
    await policies.namespace('inline');
    await world.configure('inline', { proxy: `httpsProxy: ${urlWith('fifth-word')}` });
    await policies.put('inline', {});
    await policies.status('inline', 'RolledOut');
    assert.equal(await addressIn('inline', (await admitted('inline')).spec.containers[0]), urlWith('fifth-word'));
    await assertHidden('fifth-word', []);
  });
});

test("no account but the proxy's may read a tenant's Secret", async () => {
  for (const [account, verb] of ['admission', 'controller', 'applier'].flatMap((it) => [
    [it, 'get'],
    [it, 'list'],
  ])) {
    const user = `system:serviceaccount:${SYSTEM}:fitout-${account}`;
    const spec = { user, resourceAttributes: { namespace: 'app-a', verb, resource: 'secrets' } };
    const review = await world.plane.call('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    assert.equal(review.status.allowed, false, `${account} ${verb}`);
  }
});
