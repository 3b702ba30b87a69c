// The kustomizations, the chart, install.yaml and the OLM bundle install the same, and the API server stores it as written.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { writeInstallForms } from '../../scripts/lib/install-forms.js';
import { chartFiles, parse, parts, read } from '../../scripts/lib/manifests.js';
import { root } from '../../scripts/lib/tools.js';
import { VERSION } from '../../scripts/release/version.js';
import { Replicas } from './harness/admission.js';
import { ControlPlane } from './harness/control-plane.js';
import { SYSTEM } from './harness/fitout.js';
import { CHART, helm } from './harness/helm.js';
import { blueprint, crd, object, operand } from './harness/objects.js';
import { Policies } from './harness/policies.js';
import { eventually, run } from './harness/processes.js';
import { World } from './harness/world.js';

const EVERY_PART = ['--set', 'console.enabled=true,monitoring.enabled=true'];
const OTHER_KINDS = [
  crd('console.openshift.io', 'ConsolePlugin', 'Cluster'),
  crd('monitoring.coreos.com', 'ServiceMonitor'),
  crd('monitoring.coreos.com', 'PrometheusRule'),
];
const DIGEST = `sha256:${'1'.repeat(64)}`;

const world = new World();
let local, published;

/** Gives the suite an empty cluster, and a release's forms for each of two registries. */
function useCluster() {
  before(async () => {
    world.plane = await ControlPlane.borrow({ prepare: (plane) => plane.apply(OTHER_KINDS) });
    [local, published] = ['local', 'published'].map((name) => world.plane.file(name));
    writeInstallForms(local, { registry: 'localhost', digests: {} });
    writeInstallForms(published, {
      registry: 'registry.example:5000/tools',
      digests: { 'fitout-controller': DIGEST },
      architectures: ['amd64', 'arm64'],
    });
  });
  after(() => world.plane?.stop());
}

const objectsIn = (...path) => parse(readFileSync(join(...path), 'utf8'));
const template = async (...flags) =>
  parse(await helm(world.plane, 'template', 'fitout', CHART, '-n', SYSTEM, ...flags));
const byId = (objects) => Object.fromEntries(objects.map((it) => [`${it.kind} ${it.metadata.name}`, it]));
const deployments = (objects) => objects.filter(({ kind }) => kind === 'Deployment');

function bundleIn(folder) {
  const all = readdirSync(join(folder, 'olm/manifests')).flatMap((name) => objectsIn(folder, 'olm/manifests', name));
  const csv = all.find(({ kind }) => kind === 'ClusterServiceVersion');
  return { csv, strategy: csv.spec.install.spec, others: all.filter((it) => it !== csv) };
}

/** What OLM makes of the bundle. */
function installedByOlm(folder, owner) {
  const { csv, strategy, others } = bundleIn(folder);
  owner ??= csv.metadata.name;
  const labels = { 'olm.owner': owner, 'olm.owner.namespace': SYSTEM };
  const granted = (kind, place) => (it) => {
    const [account, name] = [it.serviceAccountName, `${owner}-${it.serviceAccountName}`];
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name };
    const subjects = [{ kind: 'ServiceAccount', namespace: SYSTEM, name: account }];
    return [
      object('ServiceAccount', `${SYSTEM}/${account}`),
      object(kind, place + name, { rules: it.rules }, { labels }),
      object(`${kind}Binding`, place + name, { roleRef, subjects }, { labels }),
    ];
  };
  const isClusterWide = ({ kind }) => /^(Cluster|Console|CustomResource)/.test(kind);
  return [
    ...others.map((it) => (isClusterWide(it) ? it : { ...it, metadata: { ...it.metadata, namespace: SYSTEM } })),
    ...strategy.permissions.flatMap(granted('Role', `${SYSTEM}/`)),
    ...strategy.clusterPermissions.flatMap(granted('ClusterRole', '')),
    ...strategy.deployments.map(({ name, spec, label }) =>
      object('Deployment', `${SYSTEM}/${name}`, { spec }, { labels: label }),
    ),
  ];
}

/** Each account's rules, in the cluster and in the system namespace. */
function rights(objects) {
  const found = {};
  for (const { kind, roleRef, subjects } of objects.filter((it) => it.roleRef)) {
    const rules = byId(objects)[`${roleRef.kind} ${roleRef.name}`].rules.map((it) => JSON.stringify(it));
    for (const { name } of subjects)
      found[`${kind} ${name}`] = new Set([...(found[`${kind} ${name}`] ?? []), ...rules]);
  }
  return found;
}

/** The paths at which the server has not stored what was written. It may add fields. */
function differences(written, stored, path = '') {
  if (typeof written !== 'object' || written === null) return written === stored ? [] : [path];
  if (stored === undefined || (Array.isArray(written) && written.length !== stored.length)) return [path];
  const entries = Object.entries(written).filter(([, value]) => value !== undefined);
  return entries.flatMap(([key, value]) => differences(value, stored[key], `${path}.${key}`));
}

describe('the forms', () => {
  useCluster();

  test("the chart's files are current, and it has the release's version", () => {
    for (const [path, text] of chartFiles()) assert.equal(readFileSync(path, 'utf8'), text, 'run `npm run chart`');
    const [chart] = read('chart/Chart.yaml');
    assert.deepEqual([chart.version, chart.appVersion], [VERSION, VERSION]);
  });

  test('the chart and install.yaml hold what the kustomizations do', async () => {
    const { namespace, crds, controller, admission, console, monitoring } = parts();
    const usual = [...crds, ...controller, ...admission];
    assert.deepEqual(objectsIn(local, 'install.yaml'), [...namespace, ...usual]);
    for (const [flags, expected] of [
      [[], usual],
      [EVERY_PART, [...usual, ...console, ...monitoring]],
      [['--set', 'controller.enabled=false,crds.enabled=false'], admission],
      [
        ['--set', 'admission.enabled=false'],
        [...crds, ...controller],
      ],
    ]) {
      const rendered = await template(...flags);
      for (const it of deployments(rendered)) delete it.spec.template.spec.containers[0].imagePullPolicy;
      for (const it of rendered.filter(({ kind }) => kind === 'CustomResourceDefinition'))
        delete it.metadata.annotations;
      assert.deepEqual(byId(rendered), byId(expected));
    }
  });

  test('the bundle has the same workloads and rights, and all else that OLM can install', () => {
    const { crds, controller, admission, console, monitoring } = parts();
    const [written, installed] = [
      [...crds, ...controller, ...admission, ...console, ...monitoring],
      installedByOlm(local),
    ];
    assert.deepEqual(rights(installed), rights([...written, ...read('olm/rbac.yaml')]));
    assert.match(
      byId(installed)['Deployment fitout-admission'].spec.template.spec.containers[0].args.pop(),
      /^--owned-by/,
    );
    const isCompared = ({ kind }) => !/Role|ServiceAccount|Secret|Webhook/.test(kind);
    assert.deepEqual(byId(installed.filter(isCompared)), byId(written.filter(isCompared)));
  });

  test("a release's forms name its images, and the bundle lists each", async () => {
    const images = [
      `registry.example:5000/tools/fitout-controller@${DIGEST}`,
      `registry.example:5000/tools/fitout-console-plugin:${VERSION}`,
    ];
    const used = (objects) => [...new Set(deployments(objects).map((it) => it.spec.template.spec.containers[0].image))];
    assert.deepEqual(used(objectsIn(published, 'install.yaml')), [images[0]]);
    assert.deepEqual(used(installedByOlm(published)), images);
    assert.deepEqual(bundleIn(published).csv.spec.relatedImages, [
      { name: 'fitout-controller', image: images[0] },
      { name: 'fitout-console-plugin', image: images[1] },
    ]);
    assert.deepEqual(bundleIn(published).csv.metadata.labels, {
      'operatorframework.io/arch.amd64': 'supported',
      'operatorframework.io/arch.arm64': 'supported',
    });
    const chart = parse(await helm(world.plane, 'template', join(published, `fitout-chart-${VERSION}.tgz`)));
    assert.deepEqual(used(chart), [`registry.example:5000/tools/fitout-controller:${VERSION}`]);
  });

  test('the values reach every pod, and a misspelt one is refused', async () => {
    const values = {
      namespace: '123',
      image: { repository: 'mirror.example/fitout', digest: DIGEST },
      imagePullSecrets: [{ name: 'pull' }],
      tolerations: [{ operator: 'Exists' }],
      podLabels: { team: 'a: b', 'app.kubernetes.io/name': 'other' },
      admission: { replicas: 3, resources: { limits: { memory: '1Gi' } }, extraArgs: ['--log-level=debug'] },
    };
    const rendered = await template(...EVERY_PART, '-f', world.plane.file('values.json', JSON.stringify(values)));
    assert.doesNotMatch(JSON.stringify(rendered.filter(({ kind }) => !kind.startsWith('Custom'))), /fitout-system/);
    for (const { metadata, spec } of deployments(rendered)) {
      const { imagePullSecrets, tolerations } = spec.template.spec;
      assert.deepEqual(
        [metadata.namespace, imagePullSecrets, tolerations],
        ['123', [{ name: 'pull' }], values.tolerations],
      );
      assert.deepEqual(spec.template.metadata.labels, { ...spec.selector.matchLabels, team: 'a: b' });
    }
    const { replicas, template: pod } = byId(rendered)['Deployment fitout-admission'].spec;
    const { image, resources, args } = pod.spec.containers[0];
    assert.deepEqual(
      [replicas, image, resources.limits.memory, args.at(-1)],
      [3, `mirror.example/fitout@${DIGEST}`, '1Gi', '--log-level=debug'],
    );
    await assert.rejects(template('--set', 'admission.replica=3'), /replica/);
  });

  test('every object of every form comes back from the API server as it was written', async () => {
    const kustomize = async (folder) => parse(await run('kustomize', ['build', join(root, 'deploy', folder)]));
    await world.namespace('team-a');
    const forms = [
      objectsIn(local, 'install.yaml'),
      await template(...EVERY_PART),
      installedByOlm(local),
      ...(await Promise.all(['openshift', 'single-namespace', 'admission', 'console', 'monitoring'].map(kustomize))),
    ];
    for (const objects of forms) {
      const written = Object.values(byId(objects));
      await world.plane.apply(written);
      const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: written });
      const stored = byId(JSON.parse(await world.plane.kubectl(['get', '-o', 'json', '-f', '-'], { input })).items);
      assert.deepEqual(differences(byId(written), stored), []);
    }
  });
});

describe('Helm', () => {
  useCluster();

  test('it installs with no values, upgrades the CRDs, and leaves every resource when it is uninstalled', async () => {
    await helm(world.plane, 'install', 'fitout', CHART, '-n', SYSTEM, '--create-namespace');
    await world.plane.established();
    await world.namespace('kept-a');
    await world.put(blueprint('kept'), operand('kept-a/one', 'kept'));

    const columns = async () =>
      (await world.get('CustomResourceDefinition', 'blueprints.fitout.dev')).spec.versions[0].additionalPrinterColumns;
    const [all, outdated] = [await columns(), parts().crds[0]];
    outdated.spec.versions[0].additionalPrinterColumns.pop();
    await world.plane.kubectl(['apply', '--server-side', '--field-manager=helm', '-f', '-'], {
      input: JSON.stringify({
        ...outdated,
        metadata: {
          ...(await world.get(outdated.kind, outdated.metadata.name)).metadata,
          managedFields: undefined,
          resourceVersion: undefined,
        },
      }),
    });
    assert.notDeepEqual(await columns(), all);
    await helm(world.plane, 'upgrade', 'fitout', CHART, '-n', SYSTEM);
    assert.deepEqual(await columns(), all);

    await helm(world.plane, 'uninstall', 'fitout', '-n', SYSTEM);
    assert.equal(await world.get('MutatingWebhookConfiguration', 'fitout-admission'), undefined);
    assert.equal((await world.get('Operand', 'kept-a/one')).metadata.deletionTimestamp, undefined);
    await helm(world.plane, 'install', 'fitout', CHART, '-n', SYSTEM);
    assert.ok(await world.get('Blueprint', 'kept'));
  });
});

describe('what OLM installs', () => {
  const policies = Object.assign(new Policies(), { world });
  after(() => policies.replicas?.stop());
  useCluster();

  test('it registers a webhook that outlives an upgrade, and goes with the operator', async () => {
    const install = async (owner) => {
      await world.plane.apply(installedByOlm(local, owner));
      await world.plane.established();
      const flag = `--owned-by=olm.owner=${owner},olm.owner.namespace=${SYSTEM}`;
      policies.replicas = await Replicas.start(world.plane, 1, [flag]);
    };
    const remove = (owner) =>
      world.plane.kubectl(['delete', 'clusterroles,clusterrolebindings', '-l', `olm.owner=${owner}`]);
    const configuration = () => world.get('MutatingWebhookConfiguration', 'fitout-admission');
    await world.namespace(SYSTEM);
    await install('old');
    await policies.enforce('fitted', {});
    for (const example of JSON.parse(bundleIn(local).csv.metadata.annotations['alm-examples']))
      await world.plane.apply(example);
    const { uid } = (await configuration()).metadata;

    await policies.replicas.stop();
    await install('new');
    await eventually(async () =>
      (await configuration()).metadata.ownerReferences.every(({ name }) => name.startsWith('new-')),
    );
    await remove('old');
    await eventually(async () => (await policies.admit('fitted')).metadata.annotations !== undefined);
    assert.equal((await configuration()).metadata.uid, uid);

    await policies.replicas.stop();
    await remove('new');
    await world.gone('MutatingWebhookConfiguration', 'fitout-admission');
  });
});
