// `--cluster`: what the command line reads from a real API server, and whether what it foretells comes true.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { delimiter } from 'node:path';
import { before, describe, test } from 'node:test';
import { makeAuthority } from '../support/authority.js';
import { commandLine } from './harness/command-line.js';
import { SYSTEM } from './harness/fitout.js';
import { blueprint, configMap, crd, cronJob, object, operand, STARTER, workload } from './harness/objects.js';
import { MIRROR, Policies } from './harness/policies.js';
import { eventually, freePorts } from './harness/processes.js';
import { FaultyProxy } from './harness/proxy.js';

const policies = Policies.shared(1);
const { world } = policies;
const { account, fails, file, fitout, kubeconfig, requestsOf, result, token } = commandLine(world);
const MIRRORED = 'mirror.example/starter:2.25.3';
const PASSWORD = 'open-sesame';

const restartsOf = (diff) => diff.restarts.map(({ id, causes }) => `${id.replace('apps/Deployment/', '')} ${causes}`);
const rows = ({ stdout }) => stdout.split('\n').flatMap((line) => (line ? [line.replace(/ +/g, ' ')] : []));

/** A policy that mirrors, trusts a CA and restarts, with one Deployment in the namespace of its name. */
async function enforce(name, settings = MIRROR, spec = {}) {
  await policies.namespace(name);
  await policies.authority(`${name}-ca`, makeAuthority(name).certificate);
  await world.configure(name, settings);
  await policies.put(name, { restart: true, trust: { sources: [{ configMap: `${name}-ca` }] }, ...spec });
  await policies.status(name, 'RolledOut');
  await eventually(async () => (await policies.admit(name)).metadata.annotations?.['fitout.dev/policy'] !== undefined);
  await world.put(workload('Deployment', `${name}/web`));
  await world.podsRun(`${name}/web`, MIRRORED);
}

describe('with PodPolicies and Operands', () => {
  const trust = { sources: [{ configMap: 'shop-ca', system: true }] };
  const login = (password) =>
    object('Secret', `${SYSTEM}/login`, { stringData: { httpsProxy: `http://me:${password}@proxy.example:3128` } });

  before(async () => {
    await token();
    await eventually(() => Boolean(policies.replicas));
    await world.start();
    await world.put(login(PASSWORD));
    await enforce('shop', { ...MIRROR, proxy: 'secret: login' });
    // Its backlog is no part of another's diff.
    await policies.populate('audited', [workload('Deployment', 'audited/web')]);
    await world.configure('audited', MIRROR);
    await policies.put('audited', { mode: 'Audit' });
    await world.configure('app', { 'image-mirrors': 'other.example: mirror.example' });
    await world.install('app', { 'app-a/one': {}, 'app-b/two': {} }, { trust });
  });

  const shopFile = (spec) => {
    const own = { mode: 'Enforce', restart: true, namespaceSelector: { matchLabels: { policy: 'shop' } } };
    return file(
      object('PodPolicy', 'shop', { spec: { ...own, trust: { sources: [{ configMap: 'shop-ca' }] }, ...spec } }),
    );
  };
  const nextCa = () => file(configMap(`${SYSTEM}/shop-ca`, { 'ca-bundle.crt': makeAuthority('Next').certificate }));

  test('explain with no file covers them all, with GET alone, and reads Secrets only by name', async () => {
    let plan;
    const requests = await requestsOf(async () => (plan = await result(['explain'])));
    const byName = Object.fromEntries(plan.operands.map((it) => [it.name, it]));
    assert.equal(byName.shop.policy.revision, (await world.get('PodPolicy', 'shop')).status.revision);
    assert.deepEqual(byName.shop.policy.workloads[0].causes, []);
    assert.deepEqual(byName.audited.policy.workloads[0].causes, ['image']);
    assert.deepEqual([byName.one.images[0].to, byName.two.namespace], [STARTER, 'app-b']);
    assert.deepEqual(new Set(requests.map(({ verb }) => verb)), new Set(['get', 'list']));
    const read = (resource) => requests.filter(({ objectRef }) => objectRef?.resource === resource);
    assert.deepEqual(
      read('secrets').map(({ requestURI }) => requestURI),
      [`/api/v1/namespaces/${SYSTEM}/secrets/login`],
    );
    assert.ok(read('configmaps').every(({ verb }) => verb === 'get'));
    assert.equal(new Set(requests.map(({ requestURI }) => requestURI)).size, requests.length);
  });

  test('a misnamed configuration is named, and blocks nothing', async (t) => {
    const data = { 'image-overrides': 'starter: quay.io/example/starter:fix1' };
    await world.put(configMap(`${SYSTEM}/ledger-confg`, data));
    t.after(() => world.delete('ConfigMap', `${SYSTEM}/ledger-confg`));
    const misplaced = async (...objects) => {
      const { diagnostics } = await result(['explain', file(blueprint('ledger'), ...objects), '-n', 'ledger-a']);
      return diagnostics.filter(({ code }) => code === 'config-misplaced').map((it) => `${it.severity}: ${it.message}`);
    };
    assert.deepEqual(await misplaced(), [
      `warning: ConfigMap ${SYSTEM}/ledger-confg is not read: the configuration is ConfigMap ${SYSTEM}/ledger-config`,
    ]);
    assert.deepEqual(await misplaced(configMap(`${SYSTEM}/ledger-config`, data)), []);
  });

  test('explain takes from the cluster what its files lack, and the files win', async () => {
    const names = async (...args) => (await result(['explain', ...args])).operands.map(({ name }) => name);
    assert.deepEqual(await names(shopFile()), ['shop']);
    const app = file(blueprint('app', { trust }));
    assert.deepEqual(await names(app), ['one', 'two']);
    assert.deepEqual(await names(app, '-n', 'app-b'), ['two']);
    assert.deepEqual(await names('--operand', 'app-a/one'), ['one']);
    const edited = file(operand('app-a/one', 'app', { containers: { app: { name: 'remote' } } }));
    const { operands } = await result(['explain', edited]);
    assert.deepEqual(
      operands.map(({ images }) => images[0].to),
      ['registry.example/remote:2.25.3'],
    );

    await world.configure('fitout', MIRROR);
    const manifests = file(workload('Deployment', 'plain'));
    assert.equal((await result(['explain', manifests])).operands[0].images[0].to, MIRRORED);
    const own = file(configMap('fitout-config', { 'image-mirrors': 'registry.example: own.example' }));
    assert.equal(
      (await fitout(['images', manifests, '--with', own, '--cluster'])).stdout,
      'own.example/starter:2.25.3\n',
    );
  });

  test('a new CA restarts the workloads of each policy and Operand that reads it, and no others', async () => {
    const all = ['app-a/one ca-bundle', 'app-b/two ca-bundle', 'shop/web ca-bundle'];
    for (const args of [[nextCa()], ['--new-with', nextCa()], [nextCa(), '-n', SYSTEM]]) {
      const diff = await result(['diff', ...args]);
      assert.deepEqual([restartsOf(diff), diff.pending, diff.certificates.gained.length], [all, [], 1]);
    }
    assert.deepEqual(restartsOf(await result(['diff', nextCa(), '-n', 'app-b'])), ['app-b/two ca-bundle']);
    assert.deepEqual(restartsOf(await result(['diff', shopFile(), '--new-with', nextCa()])), ['shop/web ca-bundle']);
    assert.equal((await fitout(['diff', '--cluster', '--exit-code', nextCa()])).code, 3);
  });

  test('an edited PodPolicy, Namespace or Blueprint is compared with the one that is there', async () => {
    assert.match((await fitout(['diff', '--cluster', shopFile()])).stdout, /^No changes/);
    assert.deepEqual(restartsOf(await result(['diff', shopFile({ trust: {} })])), ['shop/web ca-bundle']);
    const dumped = await world.get('PodPolicy', 'shop');
    const edited = file({ ...dumped, spec: { ...dumped.spec, trust: {} } });
    assert.deepEqual(restartsOf(await result(['diff', '--new-with', edited])), ['shop/web ca-bundle']);
    const moved = file(object('Namespace', 'audited', {}, { labels: { policy: 'shop' } }));
    assert.match(restartsOf(await result(['diff', moved])).join(), /^audited\/web image/);
    const { spec } = await world.get('Blueprint', 'app');
    const next = file(blueprint('app', { ...spec, images: { ...spec.images, starter: 'registry.example/starter:3' } }));
    assert.deepEqual(restartsOf(await result(['diff', next])), ['app-a/one image', 'app-b/two image']);
  });

  test("a Secret's edit restarts only if its value changes, and no value is printed", async () => {
    assert.deepEqual(restartsOf(await result(['diff', file(login(PASSWORD))])), []);
    assert.deepEqual(restartsOf(await result(['diff', file(login('next-secret'))])), ['shop/web proxy']);
    const broken = file(login('next-secret word'));
    const proxied = file(configMap(`${SYSTEM}/app-config`, { proxy: 'secret: login' }));
    for (const args of [['explain'], ['diff', file(login('next-secret'))], ['diff', broken], ['diff', proxied]]) {
      for (const format of ['text', 'json']) {
        const { stdout, stderr } = await fitout([...args, '--cluster', '-o', format]);
        const encoded = btoa(login(PASSWORD).stringData.httpsProxy);
        for (const secret of [PASSWORD, 'next-secret', encoded]) assert.ok(!(stdout + stderr).includes(secret), args);
      }
    }
  });

  test('an edit that is not judged does not pass for one that changes nothing', async () => {
    await fails(['diff', file(workload('Deployment', 'shop/web'))], /Deployment shop\/web is a workload/);
    await fails(['diff', world.plane.file('empty.yaml', '# nothing\n')], /error/);
    await fails(['diff', file(configMap(`${SYSTEM}/shop-config`, { 'image-mirrors': '[' }))], /error/);
    const warning = async (edit) => (await fitout(['diff', '--cluster', file(edit)])).stderr;
    assert.match(await warning(configMap(`${SYSTEM}/shop-cb`, {})), /no PodPolicy or Operand reads ConfigMap/);
    assert.match(await warning(configMap(`${SYSTEM}/shop-config`, MIRROR)), /lacks `proxy`, which the cluster's has/);
    assert.equal((await fitout(['diff', '--cluster'])).code, 2);
  });

  test('someone who may see one namespace gets that, and is told of the rest', async () => {
    const tenant = kubeconfig({ token: await account('shop/tenant', 'view') }, { context: { namespace: 'shop' } });
    const listed = await fitout(['images', '--cluster'], tenant);
    assert.deepEqual([listed.code, rows(listed)], [0, [`Deployment shop/web app ${MIRRORED}`]]);
    assert.match(listed.stderr, /cluster-partly-read[^]*only the namespace `shop`/);
    assert.equal((await fitout(['images', '--cluster', '-n', 'shop'], tenant)).stderr, '');
    await fails(['images', '--strict'], /cluster-partly-read/, tenant);
    await fails(['images', '-n', 'audited'], /may not list Pods/, tenant);
    assert.match((await fitout(['explain', '--cluster'], tenant)).stderr, /may not list PodPolicies/);

    // What is forbidden is not taken for absent, and files can stand in for it.
    await fails(['diff', nextCa()], /may not list PodPolicies/, tenant);
    await fails(['explain', shopFile()], /ConfigMap fitout-system\/shop-config could not be read/, tenant);
    await fails(['diff', file(operand('shop/new', 'app'))], /Blueprint app could not be read/, tenant);
    await world.put(configMap('shop/kube-root-ca.crt', { 'ca.crt': makeAuthority('Cluster').certificate }));
    const settings = file(configMap(`${SYSTEM}/shop-config`, MIRROR));
    const { stdout } = await fitout(
      ['diff', shopFile(), '--with', settings, '--with', nextCa(), '--new-with', nextCa(), '--cluster'],
      tenant,
    );
    assert.match(stdout, /Deployment shop\/web: [^]*Only part of the cluster could be read/);
  });

  test('images says who runs what, also through a mirror, and searches what has no pod now', async () => {
    await world.put(cronJob('audited/nightly'));
    const all = rows(await fitout(['images', '--cluster']));
    for (const row of [`Deployment shop/web app ${MIRRORED}`, `Deployment app-a/one app ${STARTER}`])
      assert.ok(all.includes(row), all);
    assert.ok(!all.some((row) => row.includes('nightly')));
    const where = async (namespace) => rows(await fitout(['images', '--cluster', '--where', STARTER, '-n', namespace]));
    assert.deepEqual(await where('shop'), [`Deployment shop/web app ${MIRRORED}`]);
    assert.deepEqual(await where('audited'), [
      `CronJob audited/nightly app ${STARTER}`,
      `Deployment audited/web app ${STARTER}`,
    ]);
    const pairs = await fitout(['images', '--cluster', '-n', 'audited', '--mirror', '*=m.example', '-o', 'pairs']);
    assert.equal(pairs.stdout, `${STARTER} m.example/${STARTER}\n`);
    assert.equal((await fitout(['images', '--cluster', shopFile()])).stdout, `${MIRRORED}\n`);
  });

  test("what is foretold for a policy's configuration comes true", async () => {
    await enforce('true');
    await world.put(
      workload('Deployment', 'true/other', { containers: [{ name: 'app', image: 'other.example/app:1' }] }),
    );
    await world.podsRun('true/other', 'other.example/app:1');
    const edit = configMap(`${SYSTEM}/true-config`, { 'image-mirrors': 'registry.example: next.example' });
    const diff = await result(['diff', file(edit)]);
    assert.deepEqual(restartsOf(diff), ['true/web image']);
    await world.put(edit);
    await world.podsRun('true/web', diff.images[0].to);
    assert.deepEqual([await world.rollouts('true/web'), await world.rollouts('true/other')], [2, 1]);
    assert.deepEqual(restartsOf(await result(['diff', file(edit)])), []);
  });

  test('what is foretold for an Operand comes true, whatever ails another', async (t) => {
    await world.install('real', { 'real-a/three': {} });
    await world.put(operand('real-a/broken', 'missing'));
    t.after(() => world.delete('Operand', 'real-a/broken'));
    const spec = { containers: { app: { name: 'remote' } } };
    // With no namespace it goes where kubectl would put it.
    const inNamespace = kubeconfig({ token: await token() }, { context: { namespace: 'real-a' } });
    const diff = await result(['diff', file(operand('three', 'real', spec))], inNamespace);
    assert.deepEqual([restartsOf(diff), diff.added], [['real-a/three image'], []]);
    assert.equal((await result(['diff', file(operand('real-a/new', 'real'))])).added.length, 2);
    await fails(['explain'], /there is no Blueprint `missing`/);
    await world.put(operand('real-a/three', 'real', spec));
    await world.runs('real-a/three', diff.images[0].to);
  });

  test('an edit that takes away what the server has refused is foretold to mend the Operand', async (t) => {
    const typo = JSON.stringify(object('ConfigMap', 'typo', { dtaa: {} }));
    const files = { ...blueprint('refused').spec.files, 'policy.yaml': typo };
    await world.install('refused', { 'refused-a/one': {} }, { files });
    t.after(() => world.delete('Operand', 'refused-a/one'));
    const settings = (data) => configMap(`${SYSTEM}/refused-config`, data);
    const broken = { featureFlags: 'enableNetworkPolicy: {enabled: true}' };
    await world.put(settings(broken));
    await world.condition('refused-a/one', 'Stalled', 'ApplyRejected');
    const unrelated = await result(['diff', file(settings({ ...broken, policy: 'rollout: {soak: 1s}' }))]);
    assert.deepEqual(unrelated.blocked, ['refused-a/one']);
    const mended = settings({ 'image-overrides': `starter: ${STARTER}-fix` });
    assert.deepEqual(restartsOf(await result(['diff', file(mended)])), ['refused-a/one image']);
    await world.put(mended);
    await world.runs('refused-a/one', `${STARTER}-fix`);
  });

  test("OpenShift's mirror sets are read where they are served, and block a user who may not list them", async (t) => {
    const definition = crd('config.openshift.io', 'ImageTagMirrorSet', 'Cluster');
    const imageTagMirrors = [{ source: 'registry.example', mirrors: ['sets.example'] }];
    const set = { apiVersion: 'config.openshift.io/v1', kind: 'ImageTagMirrorSet', metadata: { name: 'all' } };
    await world.plane.apply([definition, { ...set, spec: { imageTagMirrors } }]);
    t.after(() => world.delete('CustomResourceDefinition', definition.metadata.name));
    const settings = file(configMap('fitout-config', {}));
    const args = ['explain', file(workload('Deployment', 'plain')), '--with', settings, '--disconnected'];
    assert.equal((await result(args)).operands[0].images[0].pullOrder[0], 'sets.example/starter:2.25.3');
    await fails(
      args,
      /ImageTagMirrorSet \* could not be read/,
      kubeconfig({ token: await account('shop/guest', 'view') }),
    );
  });

  test('a resource that a Blueprint accepts counts as its Operand', async () => {
    const accepts = [{ group: 'example.com', kind: 'Notebook', fields: { 'containers.app.name': ['spec.flavour'] } }];
    const notebook = (flavour) => object('Notebook', 'book-a/mine', { spec: { flavour } });
    await world.namespace('book-a');
    await world.plane.apply([crd('example.com', 'Notebook'), notebook('starter'), blueprint('book', { accepts })]);
    const { operands } = await result(['explain', file(notebook('remote'))]);
    assert.deepEqual(
      operands.map(({ kind, blueprint }) => [kind, blueprint]),
      [['Notebook', 'book']],
    );
    assert.deepEqual(restartsOf(await result(['diff', file(notebook('remote'))])), ['book-a/mine image']);
  });
});

describe('the connection', () => {
  const IMAGES = ['images', '-n', SYSTEM];
  const works = async (config, env) => {
    const { stdout, stderr } = await fitout([...IMAGES, '--cluster'], config, env);
    assert.match(stdout, /Deployment fitout-system\/fitout-controller/, stderr);
  };
  before(token);

  test('without a flag for it, there is no request', async () => {
    const manifests = file(workload('Deployment', 'plain'));
    const requests = await requestsOf(async () => {
      for (const args of [['explain'], ['images'], ['diff', manifests]])
        assert.equal((await fitout([...args, manifests])).code, 0);
      assert.equal((await fitout(['explain'])).code, 2);
    });
    assert.deepEqual(requests, []);
  });

  test('--context and --kubeconfig each imply it, and KUBECONFIG may be a list', async () => {
    const [good, missing] = [kubeconfig({ token: await token() }), world.plane.file('missing')];
    assert.equal((await fitout([...IMAGES, '--kubeconfig', good], missing)).code, 0);
    assert.equal((await fitout([...IMAGES, '--context', 'fitout'], [missing, good].join(delimiter))).code, 0);
    await fails([...IMAGES, '--context', 'other'], /no context `other`.*one of: fitout/);
    await fails(IMAGES, /there is no kubeconfig at .*missing/, missing);
    const malformed = world.plane.file('malformed', `users: [{name: a, user: {token: ${PASSWORD}}`);
    assert.ok(!(await fails(IMAGES, /malformed/, malformed)).includes(PASSWORD));
  });

  test('lists are read in pages', async (t) => {
    await world.namespace('many');
    await eventually(async () => Boolean(await world.get('ServiceAccount', 'many/default')));
    world.slowNamespaces.add('many');
    t.after(() => world.plane.call('DELETE', '/api/v1/namespaces/many/pods'));
    for (let index = 0; index < 501; index++)
      await world.put(
        object('Pod', `many/p${index}`, { spec: { containers: [{ name: 'app', image: `app:${index}` }] } }),
      );
    const requests = await requestsOf(async () =>
      assert.equal((await result(['images', '-n', 'many'])).images.length, 501),
    );
    const pages = requests.filter(({ verb }) => verb === 'list');
    assert.deepEqual(
      pages.map(({ requestURI }) => /limit=500(&continue)?/.exec(requestURI)[0]),
      ['limit=500', 'limit=500&continue'],
    );
  });

  test('a credential plugin gives the token, and its output is not shown when it fails', async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const plugin = (script) =>
      kubeconfig({ exec: { apiVersion, command: process.execPath, args: ['-e', script], interactiveMode: 'Never' } });
    const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: await token() } });
    await works(plugin(`console.log('${credential}')`));
    const failing = plugin(`console.log('${PASSWORD}'); console.error('expired'); process.exit(1)`);
    assert.ok(!(await fails(IMAGES, /credential plugin .* failed.*expired/, failing)).includes(PASSWORD));
  });

  test("the OIDC provider's token is sent", async () => {
    const config = { 'id-token': await token() };
    await works(kubeconfig({ 'auth-provider': { name: 'oidc', config } }));
  });

  test('proxy-url is followed, with its login', async (t) => {
    const logins = [];
    const proxy = createServer().on('connect', ({ headers }, socket) => {
      logins.push(headers['proxy-authorization']);
      const upstream = connect(Number(new URL(world.plane.url).port), '127.0.0.1');
      for (const end of [socket, upstream]) end.on('error', () => [socket, upstream].forEach((it) => it.destroy()));
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    t.after(() => proxy.close());
    const cluster = { 'proxy-url': `http://me:${PASSWORD}@127.0.0.1:${proxy.address().port}` };
    await works(kubeconfig({ token: await token() }, { cluster }), { NO_PROXY: '127.0.0.1' });
    assert.equal(logins[0], `Basic ${btoa(`me:${PASSWORD}`)}`);
  });

  test('a server that refuses, fails, stalls or is away gives an error, and no result', async (t) => {
    await fails(IMAGES, /does not accept your credentials/, kubeconfig({ token: 'wrong' }));
    const at = async (server) => kubeconfig({ token: await token() }, { cluster: { server } });
    await fails(
      IMAGES,
      /cannot reach the cluster at 127.0.0.1:\d+: .*refused/,
      await at(`https://127.0.0.1:${await freePorts(1)}`),
    );
    const proxy = await FaultyProxy.start(world.plane);
    t.after(() => proxy.stop());
    const config = await at(proxy.url);
    const answer = (part, status, times = Infinity) => {
      proxy.intercept = ({ url }, response) =>
        url.includes(part) && times-- > 0 && Boolean(response.writeHead(status, { 'retry-after': '0' }).end());
    };
    answer('/pods', 429, 2);
    await works(config);
    answer('/pods', 500);
    await fails(IMAGES, /pods with 500/, config);
    answer('/configmaps/', 404);
    await fails(['explain', file(workload('Deployment', 'plain'))], /fitout-config with 404/, config);
    proxy.intercept = () => true;
    await fails([...IMAGES, '--cluster-timeout', '1'], /did not answer within 1 s/, config);
  });
});
