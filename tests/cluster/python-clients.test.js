// Python's Kubernetes clients reach a real API server, which has its own CA, with what the default render gives a pod.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { after, before, test } from 'node:test';
import { toolIn } from '../../scripts/lib/tools.js';
import { certify } from '../clients/certificates.js';
import { program } from '../clients/clients.js';
import { deployment, inShop, podOf, render, runInPod } from '../clients/pod.js';
import { ControlPlane } from './harness/control-plane.js';
import { eventually } from './harness/processes.js';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const RBAC = 'rbac.authorization.k8s.io';
const ACCESS = [
  inShop('v1', 'ServiceAccount', 'web'),
  inShop(`${RBAC}/v1`, 'Role', 'reader', { rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }] }),
  inShop(`${RBAC}/v1`, 'RoleBinding', 'web', {
    roleRef: { apiGroup: RBAC, kind: 'Role', name: 'reader' },
    subjects: [{ kind: 'ServiceAccount', name: 'web', namespace: 'shop' }],
  }),
];
const ALL_REACH_IT = { kubernetes: 'hello', pykube: 'hello', session: 'hello' };

let plane, corporate, site, proxy, token;

before(async () => {
  plane = await ControlPlane.borrow({ controllerManager: false });
  const greeting = inShop('v1', 'ConfigMap', 'greeting', { data: { text: 'hello' } });
  await plane.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }, greeting, ...ACCESS]);
  token = await plane.tokenFor('shop', 'web');
  const path = '/api/v1/namespaces/shop/configmaps/greeting';
  await eventually(() => plane.call('GET', path, undefined, { token }));

  corporate = certify(plane.dir, 'corporate', ['127.0.0.1']);
  site = createServer(corporate.server, (_, response) => response.end('private')).listen(0, '127.0.0.1');
  // It opens no tunnel, so a client that turns to it fails.
  proxy = createProxy().listen(0, '127.0.0.1');
  await Promise.all([once(site, 'listening'), once(proxy, 'listening')]);
});

after(async () => {
  site?.close();
  proxy?.close();
  await plane?.stop();
});

async function runClients(flags) {
  const { objects, warnings } = render(
    [deployment({ spec: { serviceAccountName: 'web' } }), ...ACCESS],
    ['--ca-bundle', corporate.caFile, '--proxy', `http://127.0.0.1:${proxy.address().port}`, ...flags],
  );
  const { hostname, port } = new URL(plane.url);
  const pod = podOf(objects, { host: hostname, port });
  for (const [name, content] of Object.entries({ token, namespace: 'shop', 'ca.crt': plane.ca })) {
    pod.files[`${ACCOUNT}/${name}`] = content;
  }
  const command = [toolIn('python', 'python'), program('in_cluster.py'), `https://127.0.0.1:${site.address().port}`];
  const { status, stdout, stderr } = await runInPod(pod, command);
  assert.equal(status, 0, stderr);
  const overriding = ['REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'].filter((name) => name in pod.env);
  return { outcomes: JSON.parse(stdout), overriding, warnings };
}

test("without the cluster's CA, requests gets no bundle, and every client reaches the API server", async () => {
  const { outcomes, overriding, warnings } = await runClients([]);
  assert.deepEqual(outcomes, { ...ALL_REACH_IT, privateSite: 'untrusted' });
  assert.deepEqual(overriding, []);
  assert.match(warnings, /ca-cluster-unknown/);
});

test("with the cluster's CA, every client reaches the API server, and requests trusts the private CA too", async () => {
  const rootCa = inShop('v1', 'ConfigMap', 'kube-root-ca.crt', { data: { 'ca.crt': plane.ca } });
  const { outcomes, overriding, warnings } = await runClients([
    '--with',
    plane.file('ca.json', JSON.stringify(rootCa)),
  ]);
  assert.deepEqual(outcomes, { ...ALL_REACH_IT, privateSite: 'private' });
  assert.deepEqual(overriding, ['REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE']);
  assert.doesNotMatch(warnings, /ca-cluster-unknown/);
});

test("naming `python` without the cluster's CA cuts a session off from the API server", async () => {
  const { outcomes } = await runClients(['--trust-clients', 'python']);
  assert.deepEqual(outcomes, { ...ALL_REACH_IT, session: 'untrusted', privateSite: 'private' });
});
