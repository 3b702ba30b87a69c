// A real control plane on loopback: etcd, kube-apiserver and kube-controller-manager, with no node.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { end, eventually, freePorts, launch, run } from './processes.js';

const CONTROLLERS = [
  'clusterrole-aggregation',
  'daemonset',
  'deployment',
  'garbage-collector',
  'job',
  'namespace',
  'persistentvolume-protection',
  'persistentvolumeclaim-protection',
  'replicaset',
  'serviceaccount',
  'statefulset',
];

/** One gives pods the cluster's CA, and the other lifts a new node's taint. */
const NODE_CONTROLLERS = ['root-ca-certificate-publisher', 'node-lifecycle'];

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }],
};

const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

export class ControlPlane {
  dir = mkdtempSync(join(tmpdir(), 'fitout-cluster-'));
  /** The administrator's. */
  token = randomUUID();
  #children = new Map();
  #agent = new Agent({ keepAlive: true, maxSockets: 16 });
  #etcd;
  #port;

  /** `prepare` runs before the controller manager starts, which is slow to notice later CRDs. */
  static async start({ prepare, controllerManager = true, hasNode = false } = {}) {
    const plane = new ControlPlane();
    process.on('exit', () => rmSync(plane.dir, { recursive: true, force: true, maxRetries: 5 }));
    try {
      await plane.#startStore();
      await plane.startApiServer();
      await prepare?.(plane);
      if (controllerManager) plane.startControllerManager(hasNode);
      if (hasNode)
        plane.#launch('kube-scheduler', { kubeconfig: plane.kubeconfig, 'leader-elect': false, 'secure-port': 0 });
    } catch (error) {
      await plane.stop();
      throw error;
    }
    return plane;
  }

  async stop() {
    this.#agent.destroy();
    await Promise.all([...this.#children.values()].map((child) => end(child)));
  }

  file(name, content) {
    const path = join(this.dir, name);
    if (content !== undefined) writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  #launch(command, values) {
    const log = openSync(this.file(`${command}.log`), 'a');
    const child = launch(command, flags(values), { stdio: ['ignore', log, log] });
    closeSync(log);
    this.#children.set(command, child);
    return child;
  }

  async #startStore() {
    const [client, peer, port] = await freePorts(3);
    const peers = `http://127.0.0.1:${peer}`;
    this.#etcd = `http://127.0.0.1:${client}`;
    this.#port = port;
    this.url = `https://127.0.0.1:${port}`;
    this.#launch('etcd', {
      'data-dir': this.file('etcd'),
      'listen-client-urls': this.#etcd,
      'advertise-client-urls': this.#etcd,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
      'unsafe-no-fsync': true,
      // This etcd is too old to be asked for a watch's progress. Unless it reports that by itself, the server's cache of
      // a quiet kind stays behind, and a watch from "the latest" fails with "Too large resource version".
      'experimental-watch-progress-notify-interval': '500ms',
    });
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    this.file('accounts.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
    this.file('tokens.csv', `${this.token},admin,admin,system:masters\n`);
    this.file('audit-policy.json', JSON.stringify(AUDIT_POLICY));
    this.kubeconfig = this.writeKubeconfig('admin', { token: this.token });
  }

  async startApiServer() {
    const child = this.#launch('kube-apiserver', {
      'etcd-servers': this.#etcd,
      'cert-dir': this.dir,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.#port,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.0.0.0/16',
      'token-auth-file': this.file('tokens.csv'),
      'authorization-mode': 'RBAC',
      // As on OpenShift.
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
      'allow-privileged': true,
      'service-account-key-file': this.file('accounts.key'),
      'service-account-signing-key-file': this.file('accounts.key'),
      'service-account-issuer': 'https://kubernetes.default.svc',
      'audit-policy-file': this.file('audit-policy.json'),
      'audit-log-path': this.file('audit.log'),
      'audit-log-maxsize': 4096,
    });
    await eventually(async () => {
      if (child.exitCode !== null) return true;
      this.ca = readFileSync(this.file('apiserver.crt'), 'utf8');
      return (await this.request('GET', '/readyz')).status === 200;
    });
    if (child.exitCode !== null) {
      const log = readFileSync(this.file('kube-apiserver.log'), 'utf8').slice(-2000);
      throw new Error(`kube-apiserver did not start: ${(await child.ended).error?.message ?? log}`);
    }
  }

  async stopApiServer() {
    await end(this.#children.get('kube-apiserver'));
  }

  startControllerManager(hasNode = false) {
    this.#launch('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 200,
      'kube-api-burst': 400,
      'root-ca-file': this.file('apiserver.crt'),
      controllers: [...CONTROLLERS, ...(hasNode ? NODE_CONTROLLERS : [])].map((name) => `${name}-controller`).join(','),
    });
  }

  /** `user` is a kubeconfig's user entry, such as `{ token }`. */
  writeKubeconfig(name, user, server = this.url) {
    const cluster = { server, 'certificate-authority': this.file('apiserver.crt') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'fitout', cluster }],
      users: [{ name, user }],
      contexts: [{ name: 'fitout', context: { cluster: 'fitout', user: name } }],
      'current-context': 'fitout',
    };
    return this.file(`${name}.kubeconfig`, JSON.stringify(config));
  }

  /** A real token for a ServiceAccount that exists. RBAC is enforced on it. */
  async tokenFor(namespace, account) {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    return (await this.call('POST', path, { spec: { expirationSeconds: 86_400 } })).status.token;
  }

  kubectl(args, { input, kubeconfig = this.kubeconfig } = {}) {
    return run('kubectl', ['--kubeconfig', kubeconfig, '--cache-dir', this.file('cache'), ...args], { input });
  }

  /** Applies YAML text, or objects, with kubectl. */
  apply(manifests) {
    const list = () => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [manifests].flat() });
    const input = typeof manifests === 'string' ? manifests : list();
    return this.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { input });
  }

  /** Gives `{ status, text }`, whatever the status. A PATCH is a merge patch. */
  async request(method, path, body, { token = this.token, headers } = {}) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const sent = request(this.url + path, {
      method,
      ca: this.ca,
      agent: this.#agent,
      headers: { authorization: `Bearer ${token}`, 'content-type': type, ...headers },
    });
    sent.end(typeof body === 'object' ? JSON.stringify(body) : body);
    const [response] = await once(sent, 'response');
    return { status: response.statusCode, text: await text(response) };
  }

  /** Gives the parsed answer, and throws on a refusal. */
  async call(method, path, body, options) {
    const answer = await this.request(method, path, body, options);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return JSON.parse(answer.text);
  }

  /** The object, or undefined when there is none. */
  async get(path) {
    const answer = await this.request('GET', path);
    if (answer.status === 404) return undefined;
    if (answer.status !== 200) throw new Error(`GET ${path}: ${answer.status} ${answer.text}`);
    return JSON.parse(answer.text);
  }

  /** Writes past the API server, as restoring a backup does, so that UIDs, generations and managed fields stay. */
  async store(key, object) {
    const base64 = (text) => Buffer.from(text).toString('base64');
    const body = JSON.stringify({ key: base64(`/registry/${key}`), value: base64(JSON.stringify(object)) });
    const response = await fetch(`${this.#etcd}/v3/kv/put`, { method: 'POST', body });
    const answer = await response.text();
    if (!response.ok) throw new Error(`etcd refused ${key}: ${answer}`);
  }

  /** Every request that a ServiceAccount has made, as audit events. */
  audit() {
    const lines = readFileSync(this.file('audit.log'), 'utf8').split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }
}
