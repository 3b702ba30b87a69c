// Runs the command line against a test's cluster, as one user or another.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { cli, toolEnv } from '../../../scripts/lib/tools.js';
import { object } from './objects.js';
import { eventually, launch } from './processes.js';

export function commandLine(world) {
  /** Gives the token of a new account. Only accounts are audited. */
  async function account(key, role, binding = 'RoleBinding') {
    const [namespace, name] = key.split('/');
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role };
    const subjects = [{ kind: 'ServiceAccount', namespace, name }];
    const bound = object(binding, binding === 'RoleBinding' ? key : name, { roleRef, subjects });
    await world.put(object('ServiceAccount', key), bound);
    const token = await world.plane.tokenFor(namespace, name);
    const path = `/apis/fitout.dev/v1alpha1/namespaces/${namespace}/operands`;
    await eventually(() => world.plane.call('GET', path, undefined, { token }));
    return token;
  }

  let files = 0;
  const file = (...objects) =>
    world.plane.file(`${files++}.yaml`, objects.map((it) => JSON.stringify(it)).join('\n---\n'));

  function kubeconfig(user, { cluster, context } = {}) {
    const config = JSON.parse(readFileSync(world.plane.writeKubeconfig(`user-${files}`, user), 'utf8'));
    Object.assign(config.clusters[0].cluster, cluster);
    Object.assign(config.contexts[0].context, context);
    return file(config);
  }

  let admin;
  async function token() {
    await world.started;
    return (admin ??= account('default/person', 'cluster-admin', 'ClusterRoleBinding'));
  }

  /** It does not block, as the proxies and the kubelet are in this process. */
  async function fitout(args, config, env) {
    const KUBECONFIG = config ?? kubeconfig({ token: await token() });
    const child = launch(cli(), args, { env: { ...toolEnv, KUBECONFIG, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.ended]);
    return { stdout, stderr, code };
  }

  async function result(args, config) {
    const { stdout, stderr, code } = await fitout([...args, '--cluster', '-o', 'json'], config);
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }

  async function fails(args, pattern, config) {
    const { stdout, stderr, code } = await fitout([...args, '--cluster'], config);
    assert.equal(code, 1, stdout + stderr);
    assert.match(stderr, pattern);
    assert.doesNotMatch(stdout, /No changes/);
    return stderr;
  }

  /** Each request that `work` has led to. The server writes its log a moment after it answers, and in order. */
  async function requestsOf(work) {
    const mark = async () => {
      const path = `/api/v1/namespaces/default/configmaps/mark-${files++}`;
      await world.plane.request('GET', path, undefined, { token: await token() });
      await eventually(() => world.plane.audit().some(({ requestURI }) => requestURI === path));
      return world.plane.audit().filter(({ userAgent }) => userAgent?.startsWith('fitout/'));
    };
    const { length } = await mark();
    await work();
    return (await mark()).slice(length);
  }

  return { account, fails, file, fitout, kubeconfig, requestsOf, result, token };
}
