// The command of Argo CD's plugin, run as its sidecar runs it.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { load } from 'js-yaml';
import { parse } from '../../scripts/lib/manifests.js';
import { cli, root, tool, which } from '../../scripts/lib/tools.js';
import { blueprint, configMap, object, operand, STARTER, workload } from '../cluster/harness/objects.js';
import { makeAuthority } from '../support/authority.js';

const INTEGRATION = join(root, 'integrations/argocd');
const read = (name) => load(readFileSync(join(INTEGRATION, name), 'utf8'));
const { generate } = read('plugin.yaml').spec;

const scratch = mkdtempSync(join(tmpdir(), 'fitout-argocd-'));
after(() => rmSync(scratch, { recursive: true }));

/** Each file is text, an object, or a list of objects. */
function folder(files) {
  const dir = mkdtempSync(join(scratch, 'a folder '));
  for (const [path, content] of Object.entries(files)) {
    const documents = [content].flat().map((it) => (typeof it === 'string' ? it : JSON.stringify(it)));
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), documents.join('\n---\n'));
  }
  return dir;
}

const PATH = folder({});
const programs = {
  sh: which('sh'),
  grep: which('grep'),
  fitout: cli(),
  helm: tool('helm'),
  kustomize: tool('kustomize'),
};
for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(PATH, name));

const parameter = (name, values) => Object.fromEntries(values.map((value, at) => [`PARAM_${name}_${at}`, value]));
const flags = (...values) => parameter('FLAGS', values);

function run(cwd, env = {}) {
  const [command, ...args] = [...generate.command, ...generate.args];
  return spawnSync(command, args, { cwd, env: { PATH, ...env }, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

function generated(cwd, env) {
  const { status, stdout, stderr } = run(cwd, env);
  assert.equal(status, 0, stderr);
  return parse(stdout);
}

const ids = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name}`);
const podOf = (objects) => objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
const imageIn = (objects) => podOf(objects).containers[0].image;
const variable = (objects, name) => podOf(objects).containers[0].env.find((it) => it.name === name).value;

const WEB = workload('Deployment', 'shop/web');
const CONFIG = configMap('fitout-system/fitout-config', { 'image-mirrors': 'registry.example: mirror.example' });
const MIRRORED = 'mirror.example/starter:2.25.3';
const { certificate } = makeAuthority('Corp');

test('the configuration beside the manifests is applied, and is not synced', () => {
  for (const name of ['fitout-config.yaml', 'fitout-config.yml']) {
    const objects = generated(folder({ [name]: CONFIG, 'web.yaml': WEB }));
    assert.deepEqual([ids(objects), imageIn(objects)], [['Deployment shop/web'], MIRRORED]);
  }
});

test('manifests are found in folders and under any name, and other files are passed over', () => {
  const files = {
    'fitout-config.yaml': CONFIG,
    '--a b*.yml': configMap('shop/a'),
    'more/b.json': configMap('shop/b'),
    '.hidden/c.yaml': configMap('shop/c'),
    'more/d.yaml': `# +argocd:skip-file-rendering\n${JSON.stringify(configMap('shop/d'))}`,
    'README.md': '# Shop',
  };
  const cwd = folder(files);
  symlinkSync(folder({ 'e.yaml': configMap('shop/e') }), join(cwd, 'shared'));
  const found = (PARAM_RECURSE) => ids(generated(cwd, { PARAM_RECURSE }));
  assert.deepEqual(found('true'), ['ConfigMap shop/a', 'ConfigMap shop/b', 'ConfigMap shop/e']);
  assert.deepEqual(found('false'), ['ConfigMap shop/a']);
});

test('a file that a flag names is no manifest', () => {
  const cwd = folder({ 'web.yaml': WEB, 'hot-fix.yaml': `${STARTER}: fixed.example/starter:2` });
  for (const path of ['hot-fix.yaml', './hot-fix.yaml'])
    assert.equal(imageIn(generated(cwd, flags(`--overrides=${path}`))), 'fixed.example/starter:2');
});

test("a folder is read although another flag's value is its name", () => {
  const cwd = folder({ 'web.yaml': WEB, 'shop/a.yaml': configMap('shop/a') });
  const objects = generated(cwd, { PARAM_RECURSE: 'true', ...flags('--namespace=shop') });
  assert.deepEqual(ids(objects), ['ConfigMap shop/a', 'Deployment shop/web']);
});

test('a CA beside the manifests is mounted, under a name that no other Application has, also as it nears expiry', () => {
  const expiring = makeAuthority('Old', 5).certificate;
  const bundles = ['web', 'cart'].map((name) => {
    const files = { 'fitout-ca.pem': certificate, 'fitout-old.crt': expiring };
    const objects = generated(folder({ ...files, 'app.yaml': workload('Deployment', `shop/${name}`) }));
    const bundle = objects.find(({ data }) => data?.['ca-bundle.crt']);
    for (const pem of [certificate, expiring]) assert.ok(bundle.data['ca-bundle.crt'].includes(pem));
    assert.ok(JSON.stringify(podOf(objects).volumes).includes(bundle.metadata.name));
    return bundle.metadata.name;
  });
  assert.notEqual(bundles[0], bundles[1]);
});

test('only objects without a namespace go to the destination, whose Services are reached without the proxy', () => {
  const service = object('Service', 'cart', { spec: { ports: [{ port: 80 }] } });
  const custom = { apiVersion: 'example.com/v1', kind: 'Queue', metadata: { name: 'orders' } };
  const cwd = folder({ 'app.yaml': [workload('Deployment', 'web'), service, custom, configMap('other/kept')] });
  const objects = generated(cwd, { ARGOCD_APP_NAMESPACE: 'store-a', ...flags('--proxy=http://proxy.example:3128') });
  assert.deepEqual(ids(objects).sort(), [
    'ConfigMap other/kept',
    'Deployment store-a/web',
    'Queue store-a/orders',
    'Service store-a/cart',
  ]);
  assert.ok(variable(objects, 'NO_PROXY').split(',').includes('.store-a'));

  const fixed = folder({ 'web.yaml': WEB });
  assert.deepEqual(ids(generated(fixed, { ARGOCD_APP_NAMESPACE: 'a' })), ['Deployment shop/web']);
  const moved = generated(fixed, { ARGOCD_APP_NAMESPACE: 'a', ...flags('--namespace=b') });
  assert.deepEqual(ids(moved), ['Deployment b/web']);
});

test('each parameter is one argument, and stays text', () => {
  const name = '.fitout/a $(echo >ran) `echo >ran` * ;.yaml';
  const cwd = folder({ 'web.yaml': WEB, [name]: CONFIG });
  const many = Array.from({ length: 11 }, (_, at) => `--mirror=r${at}.example=m.example`);
  assert.equal(imageIn(generated(cwd, flags(...many, '--strict', `--with=${name}`))), MIRRORED);
  assert.ok(!existsSync(join(cwd, 'ran')));
});

test("the sidecar's settings hold for an Application that has its own too", () => {
  const FITOUT_SETTINGS = folder({ 'corp.pem': certificate });
  const lines = ['# All', '--proxy=http://proxy.example:3128', '', `--ca-bundle=${FITOUT_SETTINGS}/corp.pem`];
  writeFileSync(join(FITOUT_SETTINGS, 'flags'), lines.join('\n'));
  const objects = generated(folder({ 'fitout-config.yaml': CONFIG, 'web.yaml': WEB }), { FITOUT_SETTINGS });
  assert.deepEqual([imageIn(objects), variable(objects, 'HTTPS_PROXY')], [MIRRORED, 'http://proxy.example:3128']);
  assert.ok(objects.some(({ data }) => data?.['ca-bundle.crt']?.includes(certificate)));
  assert.deepEqual(generated(folder({ 'web.yaml': WEB }), { FITOUT_SETTINGS: folder({}) }).length, 1);
});

test('a kustomization is built, and then fitted', () => {
  const kustomization = { resources: ['web.yaml'], namePrefix: 'prod-' };
  const objects = generated(
    folder({ 'kustomization.yaml': kustomization, 'web.yaml': WEB, 'fitout-config.yaml': CONFIG }),
  );
  assert.deepEqual([ids(objects), imageIn(objects)], [['Deployment shop/prod-web'], MIRRORED]);
});

const CHART = {
  'Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' },
  'values.yaml': { tier: 'test' },
  'prod values.yaml': { tier: 'prod' },
  'templates/web.yaml': workload('Deployment', '{{ .Release.Name }}'),
  'templates/facts.yaml': configMap('facts', {
    facts: '{{ .Values.tier }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has `example.com/v1` }}',
  }),
};
const CLUSTER = { KUBE_VERSION: '1.33.2', KUBE_API_VERSIONS: 'v1,v1/Pod,example.com/v1,example.com/v1/Queue' };

test("a chart is templated with its values and the cluster's facts, and then fitted", () => {
  const cwd = folder({ ...CHART, 'fitout-config.yaml': CONFIG });
  const env = { ...CLUSTER, ARGOCD_APP_NAME: 'team_shop', ARGOCD_APP_NAMESPACE: 'a' };
  const objects = generated(cwd, { ...env, ...parameter('HELM_VALUES', ['prod values.yaml']) });
  assert.deepEqual(ids(objects), ['ConfigMap a/facts', 'Deployment a/shop']);
  assert.deepEqual([objects[0].data.facts, imageIn(objects)], ['prod v1.33.2 true', MIRRORED]);
  assert.ok(ids(generated(cwd, { ...env, PARAM_HELM_RELEASE: 'old' })).includes('Deployment a/old'));
});

test("a Blueprint gets the cluster's facts, and its Operand goes to the destination unless it has a namespace", () => {
  const offered = blueprint('app', {
    allowedNamespaces: ['app-*'],
    values: [{ name: 'facts', expression: "cluster.version + ('example.com/v1/Queue' in cluster.apis ? ' q' : '')" }],
    extra: [configMap('facts', { facts: '${fitout.values.facts}' })],
  });
  const env = { ...CLUSTER, ARGOCD_APP_NAMESPACE: 'app-dest' };
  for (const [operands, expected] of [
    [[], ['app-dest/app']],
    [['one'], ['app-dest/one']],
    [
      ['app-a/one', 'app-b/one'],
      ['app-a/one', 'app-b/one'],
    ],
  ]) {
    const objects = generated(folder({ 'app.yaml': [offered, ...operands.map((key) => operand(key, 'app'))] }), env);
    assert.deepEqual(
      ids(objects.filter(({ kind }) => kind === 'Deployment')),
      expected.map((key) => `Deployment ${key}`),
    );
    assert.equal(objects.find(({ kind }) => kind === 'ConfigMap').data.facts, '1.33.2 q');
  }
});

test('a Blueprint gets the configuration beside it', () => {
  const config = configMap('fitout-system/app-config', CONFIG.data);
  const cwd = folder({ 'app.yaml': [blueprint('app'), operand('app-a/one', 'app')], 'fitout-config.yaml': config });
  assert.equal(imageIn(generated(cwd)), MIRRORED);
});

test("a Blueprint's folder gives what the command line gives", () => {
  const cwd = join(root, 'examples/autoscaler');
  const expected = parse(execFileSync(cli(), ['render', '.'], { cwd, encoding: 'utf8', stdio: 'pipe' }));
  assert.deepEqual(generated(cwd, { ARGOCD_APP_NAMESPACE: 'elsewhere' }), expected);
});

const APP = { 'web.yaml': WEB };
const MISNAMED = configMap('fitout-system/fitout-confg', CONFIG.data);
const MIXED = [blueprint('app', { allowedNamespaces: ['*'] }), operand('one', 'app'), operand('b/one', 'app')];

/** @type {[string, object, object, RegExp][]} */
const FAULTS = [
  ['a configuration in another file', { ...APP, 'settings.yaml': CONFIG }, {}, /context-ignored/],
  ['a configuration of another name', { ...APP, 'fitout-config.yaml': MISNAMED }, {}, /config-misplaced/],
  ['a CA that is none', { ...APP, 'fitout-ca.pem': 'to do' }, {}, /error\[ca-/],
  ['a folder with no manifest', { 'README.md': '# Shop' }, {}, /holds no/],
  ['a subfolder that may not be meant', { ...APP, 'old/a.yaml': configMap('shop/a') }, {}, /parameter recurse/],
  ['Jsonnet', { ...APP, 'more.jsonnet': '{}' }, {}, /Jsonnet/],
  ['a misspelt parameter', APP, parameter('FLAG', ['--private-only']), /PARAM_FLAG_0 is not read/],
  ['flags as a string', APP, { PARAM_FLAGS: '--private-only' }, /PARAM_FLAGS is not read/],
  ['a variable of the plugin', APP, { ARGOCD_ENV_MIRROR: 'a=b' }, /ARGOCD_ENV_MIRROR is not read/],
  ['values without a chart', APP, parameter('HELM_VALUES', ['a.yaml']), /need a Helm chart/],
  ['an unknown flag', APP, flags('--mirrors=a=b'), /--mirrors/],
  ['a path for a flag', APP, flags(scratch), /write each flag as/],
  ['an empty flag', APP, flags('', '--private-only'), /write each flag as/],
  ['a flag that prints no manifests', APP, flags('--help'), /not for an Application/],
  ['an absolute path', APP, flags(`--with=${scratch}`), /outside the Application/],
  ['a path that leads up', APP, flags('--overrides=a/../../b'), /outside the Application/],
  ['an absolute path in a list', APP, flags(`--ca-bundle=a.pem,${scratch}`), /outside the Application/],
  ['values from elsewhere', CHART, parameter('HELM_VALUES', [`values.yaml,"${scratch}"`]), /outside the Application/],
  ['a chart that fails', { ...CHART, 'templates/a.yaml': '{{ fail `no tier` }}' }, { ARGOCD_APP_NAME: 'a' }, /no tier/],
  ['a kustomization that fails', { 'kustomization.yaml': { resources: ['gone.yaml'] } }, {}, /gone\.yaml/],
  ['a setting that no flag names', APP, { FITOUT_SETTINGS: folder({ 'corp.pem': certificate }) }, /names .*corp\.pem/],
  ['Operands with and without a namespace', { 'app.yaml': MIXED }, { ARGOCD_APP_NAMESPACE: 'a' }, /give each Operand/],
];

for (const [fault, files, env, message] of FAULTS) {
  test(`nothing is synced after ${fault}`, () => {
    const { status, stdout, stderr } = run(folder(files), env);
    assert.match(stderr, message);
    assert.deepEqual([status > 0, stdout], [true, '']);
  });
}

test('the component and the Helm values add the same sidecar and health checks', () => {
  const own = { name: 'argocd-repo-server', image: 'argocd' };
  const volumes = ['var-files', 'plugins'].map((name) => ({ name, emptyDir: {} }));
  const cwd = folder({
    'kustomization.yaml': { resources: ['argocd.yaml'], components: ['fitout'] },
    'argocd.yaml': [workload('Deployment', own.name, { containers: [own], volumes }), configMap('argocd-cm')],
  });
  cpSync(INTEGRATION, join(cwd, 'fitout'), { recursive: true });
  const built = parse(execFileSync(tool('kustomize'), ['build', cwd], { encoding: 'utf8' }));
  const [pod, { repoServer, configs }] = [podOf(built), read('values.yaml')];
  const [first, sidecar] = pod.containers;
  assert.deepEqual(first, own);
  assert.deepEqual(repoServer.initContainers, pod.initContainers);
  assert.deepEqual([{ ...repoServer.extraContainers[0], image: sidecar.image }], [sidecar]);
  assert.deepEqual(repoServer.volumes, read('repo-server.yaml').spec.template.spec.volumes);
  assert.deepEqual(configs.cm, built.find(({ metadata }) => metadata.name === 'argocd-cm').data);

  const mounted = (path) => {
    const mount = sidecar.volumeMounts.find(({ mountPath }) => mountPath === path);
    return pod.volumes.find(({ name }) => name === mount.name);
  };
  for (const { mountPath } of sidecar.volumeMounts) assert.ok(mounted(mountPath), mountPath);
  const { name } = mounted('/home/argocd/cmp-server/config').configMap;
  assert.deepEqual(load(built.find(({ metadata }) => metadata.name === name).data['plugin.yaml']), read('plugin.yaml'));
});
