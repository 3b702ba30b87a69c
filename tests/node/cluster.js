// One node with the chart installed, for all the tests in this folder.
import { join } from 'node:path';
import { after, before } from 'node:test';
import { writeInstallForms } from '../../scripts/lib/install-forms.js';
import { read } from '../../scripts/lib/manifests.js';
import { VERSION } from '../../scripts/release/version.js';
import { ControlPlane } from '../cluster/harness/control-plane.js';
import { SYSTEM } from '../cluster/harness/fitout.js';
import { helm } from '../cluster/harness/helm.js';
import { object, STARTER, workload } from '../cluster/harness/objects.js';
import { Policies } from '../cluster/harness/policies.js';
import { end } from '../cluster/harness/processes.js';
import { World } from '../cluster/harness/world.js';
import * as site from '../registry/site.js';
import { startNode } from './daemons.js';
import { pushImages } from './images.js';
import { serveServices } from './services.js';

export const world = new World();
export const policies = Object.assign(new Policies(), { world });
export let registry;
let services;
let daemons = [];

export function pullSecret(namespace, host = registry.host) {
  const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [host]: { auth: site.BASIC } } }) };
  return object('Secret', `${namespace}/pull`, { type: 'kubernetes.io/dockerconfigjson', stringData });
}

/** The chart, install.yaml and the bundle, as a release for this registry has them. */
export function release(host) {
  const folder = join(site.home, `release-${host}`);
  writeInstallForms(folder, { registry: host, digests: {} });
  return folder;
}

export function installChart(...flags) {
  const chart = join(release(registry.host), `fitout-chart-${VERSION}.tgz`);
  const values = ['--set', 'imagePullSecrets[0].name=pull,admission.replicas=1'];
  return helm(world.plane, 'install', 'fitout', chart, '-n', SYSTEM, ...values, '--wait', '--timeout=5m', ...flags);
}

before(async () => {
  registry = await site.Registry.start('registry');
  await pushImages(registry.host);
  world.plane = await ControlPlane.start({ hasNode: true });
  services = await serveServices(world.plane);
  daemons = await startNode(world.plane, registry.host);
  await world.plane.apply(read('base/namespace.yaml'));
  await world.put(pullSecret(SYSTEM));
  await installChart();
});

after(async () => {
  await Promise.all(daemons.map((daemon) => end(daemon)));
  services?.close();
  await world.plane?.stop();
  registry?.stop();
});

export const mirror = () => ({
  'image-mirrors': `registry.example: ${registry.host}/mirror`,
  'image-pull-secrets': '[pull]',
});
export const configure = (name, data) => world.configure(name, { ...mirror(), ...data });
export const mirrored = (tag) => `${registry.host}/mirror/starter:${tag}`;
// The node has the image already, and only a real pull asks for the password.
export const PULLED = { name: 'app', image: STARTER, imagePullPolicy: 'Always' };
export const pods = async (namespace) => (await world.plane.get(`/api/v1/namespaces/${namespace}/pods`)).items;

/** Installs one workload in each namespace. */
export async function install(name, namespaces, kind, pod = {}, beforehand = []) {
  await configure(name);
  for (const namespace of namespaces) {
    await world.namespace(namespace);
    await world.put(pullSecret(namespace), ...beforehand);
  }
  const files = { 'app.json': JSON.stringify(workload(kind, 'one', { terminationGracePeriodSeconds: 0, ...pod })) };
  const operands = Object.fromEntries(namespaces.map((namespace) => [`${namespace}/one`, {}]));
  await world.install(name, operands, { components: [{ name: 'app', manifests: ['app.json'] }], files });
}
