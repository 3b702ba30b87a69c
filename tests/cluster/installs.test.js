// Other people's charts and manifests, fitted and then given to a real API server.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { cli, corpus, root } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';
import { ControlPlane } from './harness/control-plane.js';
import { helm } from './harness/helm.js';
import { startKubelet } from './harness/kubelet.js';
import { crd } from './harness/objects.js';
import { eventually, run } from './harness/processes.js';

let plane, bundle;

/** Gives the suite an empty cluster. */
function useCluster(options) {
  before(async () => {
    plane = await ControlPlane.borrow(options);
    bundle = plane.file('corp.pem', makeAuthority('Corp').certificate);
  });
  after(() => plane?.stop());
}

const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

describe('Helm and kubectl', () => {
  useCluster();
  const PHASES = ['install', 'upgrade', 'rollback', 'delete'].flatMap((verb) => [`pre-${verb}`, `post-${verb}`]);
  const containers = [{ name: 'main', image: 'registry.example/app:1' }];
  const hook = (phase, weight) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: phase,
      annotations: {
        'helm.sh/hook': phase,
        'helm.sh/hook-weight': String(weight),
        'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
      },
    },
    spec: { template: { spec: { restartPolicy: 'Never', containers } } },
  });
  // One workload names the release's namespace and the other leaves it to Helm.
  const workload = (name, namespace) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec: { containers } } },
  });

  /** Every change to the namespace's objects of one kind since `version`. */
  async function history(name, resource, version) {
    const query = `watch=true&resourceVersion=${version}&timeoutSeconds=1`;
    const { text } = await plane.request('GET', `/api/v1/namespaces/${name}/${resource}?${query}`);
    return text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  function writeChart(name, manifests) {
    const chart = plane.file(name);
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`);
    manifests.forEach((it, index) => writeFileSync(join(chart, `templates/${index}.yaml`), JSON.stringify(it)));
    return chart;
  }

  let installed;
  async function postRenderer(...flags) {
    await (installed ??= helm(plane, 'plugin', 'install', join(root, 'integrations/helm')));
    return ['--post-renderer=fitout', ...flags.map((flag) => `--post-renderer-args=${flag}`)];
  }

  test('two releases in one namespace are installed, upgraded and uninstalled independently', async () => {
    const chart = writeChart('twice', [workload('{{ .Release.Name }}-app')]);
    const release = async (verb, name, ca) => {
      const fitted = await postRenderer(`--ca-bundle=${ca}`, '--proxy=http://me:word@proxy.example:3128');
      await helm(plane, verb, name, chart, '-n', 'twice', '--create-namespace', ...fitted);
    };
    const added = async () => {
      const lists = ['configmaps', 'secrets'].map((it) => plane.get(`/api/v1/namespaces/twice/${it}`));
      const items = (await Promise.all(lists)).flatMap((list) => list.items).filter((it) => !it.type?.includes('helm'));
      return Object.fromEntries(items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
    };
    await release('install', 'one', bundle);
    const first = await added();
    assert.deepEqual(Object.keys(first), ['one-app-ca-bundle', 'one-app-ca-truststore', 'one-app-fitout-proxy']);
    await release('install', 'two', bundle);
    await release('upgrade', 'two', plane.file('next.pem', makeAuthority('Next').certificate));
    assert.equal(Object.keys(await added()).length, 6);
    await helm(plane, 'uninstall', 'two', '-n', 'twice');
    assert.deepEqual(await added(), first);
  });

  test("a release's new workload with a shorter name does not restart the others", async () => {
    const labelled = (name, namespace) => {
      const object = workload(`{{ .Release.Name }}-${name}`, namespace);
      object.metadata.labels = { 'app.kubernetes.io/instance': '{{ .Release.Name }}' };
      return object;
    };
    const flags = ['-n', 'grows', '--create-namespace', ...(await postRenderer(`--ca-bundle=${bundle}`))];
    await helm(plane, 'install', 'one', writeChart('grows', [labelled('server')]), ...flags);
    const grown = writeChart('grows', [labelled('server'), labelled('db'), labelled('ui', 'grows')]);
    await helm(plane, 'upgrade', 'one', grown, ...flags);
    const read = (name) => plane.get(`/apis/apps/v1/namespaces/grows/deployments/one-${name}`);
    const [server, db] = await Promise.all(['server', 'db'].map(read));
    assert.equal(server.metadata.generation, 1);
    assert.deepEqual(db.spec.template.spec.volumes, server.spec.template.spec.volumes);
  });

  test("client-side apply takes the default output, with Java's truststore, over an earlier one", async () => {
    await plane.apply(namespace('plain'));
    const file = plane.file('plain.json', JSON.stringify(workload('web', 'plain')));
    for (const flags of [['--private-only', '--trust-clients=openssl'], []]) {
      const input = await run(cli(), ['render', file, '--ca-bundle', bundle, '--strict', ...flags]);
      await plane.kubectl(['apply', '-f', '-'], { input });
    }
    assert.ok((await plane.get('/api/v1/namespaces/plain/configmaps/web-ca-truststore')).binaryData['truststore.p12']);
  });

  /** Takes a release through every phase, and gives the ConfigMaps that are left. */
  async function runEveryHook(t, name, workloads) {
    t.after(startKubelet(plane));
    const hooks = PHASES.map((phase, index) => hook(phase, 3 - index));
    const chart = writeChart(name, [...workloads, ...hooks]);
    const fitted = await postRenderer(`--ca-bundle=${bundle}`);
    await plane.apply(namespace(name));
    const start = await eventually(() => plane.call('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`));

    await helm(plane, 'install', name, chart, '-n', name, ...fitted);
    await helm(plane, 'upgrade', name, chart, '-n', name, ...fitted);
    await helm(plane, 'rollback', name, '1', '-n', name);
    await helm(plane, 'uninstall', name, '-n', name);

    const since = start.metadata.resourceVersion;
    const changes = (await Promise.all([history(name, 'pods', since), history(name, 'configmaps', since)])).flat();
    changes.sort((a, b) => a.object.metadata.resourceVersion - b.object.metadata.resourceVersion);
    const [existing, ran] = [new Set(), new Set()];
    for (const { type, object } of changes) {
      const job = object.metadata.labels?.['job-name'];
      if (object.kind === 'ConfigMap') existing[type === 'DELETED' ? 'delete' : 'add'](object.metadata.name);
      else if (job && !ran.has(job)) {
        const volume = object.spec.volumes.find(({ name }) => name === 'fitout-ca-bundle');
        for (const { configMap } of volume.projected?.sources ?? [volume]) {
          assert.ok(existing.has(configMap.name), `${job} ran without ${configMap.name}`);
        }
        if (object.status.phase === 'Succeeded') ran.add(job);
      }
    }
    assert.deepEqual([...ran], PHASES);
    return [...existing];
  }

  test("each hook's ConfigMap exists for as long as its pod runs, and none is left behind", async (t) => {
    assert.deepEqual(await runEveryHook(t, 'shop', [workload('web')]), []);
  });

  test('a copy that the workloads of a release share exists for each hook, and only that is left', async (t) => {
    const left = await runEveryHook(t, 'mixed', [workload('web'), workload('db', 'mixed')]);
    assert.deepEqual(left, ['web-ca-bundle-helm-kept-hooks', 'web-ca-truststore-helm-kept-hooks']);
  });

  test("a release too large for two copies of the bundle is stored, and Java's truststore stays", async (t) => {
    t.after(startKubelet(plane));
    const data = { noise: randomBytes(220 << 10).toString('base64') };
    const dashboards = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'dashboards' }, data };
    const chart = writeChart('large', [workload('web'), dashboards, ...PHASES.map((phase) => hook(phase, -3))]);
    await plane.apply(namespace('large'));
    await eventually(() => plane.call('GET', '/api/v1/namespaces/large/serviceaccounts/default'));
    async function mountedBundle() {
      const { spec } = (await plane.get('/apis/apps/v1/namespaces/large/deployments/web')).spec.template;
      assert.ok(spec.containers[0].env.some(({ name }) => name === 'JAVA_TOOL_OPTIONS'));
      const read = ({ configMap }) => plane.get(`/api/v1/namespaces/large/configmaps/${configMap.name}`);
      const [pem, store] = await Promise.all(spec.volumes[0].projected.sources.map(read));
      return [pem.data['ca-bundle.crt'], store.binaryData['truststore.p12']];
    }
    async function release(verb, ca) {
      await helm(plane, verb, 'large', chart, '-n', 'large', ...(await postRenderer(`--ca-bundle=${ca}`)));
      return mountedBundle();
    }

    const first = await release('install', bundle);
    const second = await release('upgrade', plane.file('later.pem', makeAuthority('Later').certificate));
    assert.ok(first.every((content, index) => content !== second[index]));
    await helm(plane, 'rollback', 'large', '1', '-n', 'large');
    assert.deepEqual(await mountedBundle(), first);
    await helm(plane, 'uninstall', 'large', '-n', 'large');
  });
});

describe(
  'published installs that are moved and given a CA and a proxy',
  { skip: !corpus && 'needs FITOUT_CORPUS' },
  () => {
    // The garbage collector would watch each of the hundreds of kinds, and a dry run needs no controller.
    useCluster({ controllerManager: false });
    const list = (items) => ({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
    const groupOf = ({ apiVersion }) => /^(.*)\//.exec(apiVersion)?.[1] ?? '';

    /** A dry run stores nothing, so it needs its namespaces and kinds first. A kind of another project gets a stand-in. */
    async function prepare(items) {
      const namespaces = new Set(items.map(({ metadata }) => metadata.namespace).filter(Boolean));
      const definitions = items.filter(({ kind }) => kind === 'CustomResourceDefinition');
      await plane.apply([...[...namespaces].map(namespace), ...definitions]);
      await plane.established();
      const served = new Set((await plane.get('/apis')).groups.map(({ name }) => name));
      const installed = (await plane.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).items;
      const isKnown = (item) =>
        installed.some(({ spec }) => spec.group === groupOf(item))
          ? installed.some(({ spec }) => spec.group === groupOf(item) && spec.names.kind === item.kind)
          : groupOf(item) === '' || served.has(groupOf(item));
      const standIn = (item) =>
        crd(
          groupOf(item),
          item.kind,
          item.metadata.namespace ? 'Namespaced' : 'Cluster',
          item.apiVersion.split('/')[1],
        );
      const standIns = items.filter((item) => !isKnown(item)).map(standIn);
      if (standIns.length > 0) await plane.apply(standIns);
      await plane.established();
    }

    for (const name of corpus ? readdirSync(join(corpus, 'installs')) : []) {
      test(`${name} passes a server-side dry run`, async (t) => {
        const empty = await plane.snapshot();
        t.after(() => plane.restore(empty));
        const flags = ['-n', `moved-${name}`, '--ca-bundle', bundle, '--proxy=http://me:word@proxy.example:3128'];
        if (name === 'tekton') flags.push('--namespace-map=tekton-pipelines-resolvers=moved-resolvers');
        const text = await run(cli(), ['render', join(corpus, 'installs', name, 'manifests'), ...flags, '-o', 'json']);
        assert.ok(text.includes('"HTTPS_PROXY"') && text.includes('"SSL_CERT_FILE"'));
        const { items } = JSON.parse(text);
        await prepare(items);
        const others = items.filter(({ kind }) => kind !== 'CustomResourceDefinition');
        // Rook's own cluster.yaml has a null, which only server-side apply refuses.
        const apply = name === 'rook' ? ['apply'] : ['apply', '--server-side', '--force-conflicts'];
        const dryRun = [...apply, '--dry-run=server', '-o', 'name', '-f', '-'];
        const accepted = await eventually(() => plane.kubectl(dryRun, list(others)), { interval: 1000 });
        assert.equal(accepted.trim().split('\n').length, others.length);
      });
    }
  },
);
