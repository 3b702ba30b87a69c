// A real control plane on loopback: etcd, kube-apiserver and kube-controller-manager, with no node.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { toolEnv } from '../../../scripts/lib/tools.js';
import { Etcd } from './etcd.js';
import { collectionOf, KINDS } from './objects.js';
import { end, eventually, freePorts, KEEP_ALIVE, launch, run } from './processes.js';

const folders = [];
process.on('exit', () => folders.forEach((dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 5 })));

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

/** Fitout watches none of these. Each of the API server's caches costs processor time, even while nothing changes. */
const UNCACHED = Object.entries({
  '': 'endpoints limitranges nodes podtemplates replicationcontrollers resourcequotas',
  '.admissionregistration.k8s.io':
    'validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations',
  '.apiregistration.k8s.io': 'apiservices',
  '.certificates.k8s.io': 'certificatesigningrequests',
  '.discovery.k8s.io': 'endpointslices',
  '.flowcontrol.apiserver.k8s.io': 'flowschemas prioritylevelconfigurations',
  '.networking.k8s.io': 'ingressclasses ipaddresses servicecidrs',
  '.node.k8s.io': 'runtimeclasses',
  '.resource.k8s.io': 'deviceclasses resourceclaims resourceclaimtemplates resourceslices',
  '.scheduling.k8s.io': 'priorityclasses',
  '.storage.k8s.io':
    'csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses',
}).flatMap(([group, resources]) => resources.split(' ').map((resource) => resource + group));

/** The API server makes these a moment after it says that it is ready. */
const BUILT_IN = ['default/services/kubernetes', 'kube-node-lease', 'kube-public', 'kube-system'];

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
  /** What the controller manager runs. `prepare` may add more. */
  controllers = [...CONTROLLERS];
  #children = new Map();
  #agent = new Agent({ ...KEEP_ALIVE, maxSockets: 16 });
  #etcd;
  #port;
  #auditLog = this.file('audit.log');
  /** The events so far, and the offset in the log at which they end. */
  #audited = { events: [], end: 0 };
  #hasNode = false;

  /** `prepare` runs before the controller manager starts, which is slow to notice later CRDs. */
  static start(options) {
    return ControlPlane.#open(options, async (plane) => {
      await plane.#startStore();
      await plane.startApiServer();
    });
  }

  /**
   * The same, but on the etcd and the API server that FITOUT_PLANE describes, if it is set. They are emptied first, and
   * outlive `stop`. A test that stops the API server needs `start`.
   */
  static borrow(options) {
    const description = process.env.FITOUT_PLANE;
    if (!description) return ControlPlane.start(options);
    return ControlPlane.#open(options, (plane) => plane.#attach(JSON.parse(readFileSync(description, 'utf8'))));
  }

  static async #open({ prepare, controllerManager = true, hasNode = false } = {}, connect) {
    const plane = new ControlPlane();
    folders.push(plane.dir);
    try {
      await connect(plane);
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

  /** Gives the path of a description from which other processes can `borrow` this plane, one at a time. */
  async lend() {
    const { dir, url, token } = this;
    return this.file(
      'plane.json',
      JSON.stringify({ dir, url, token, etcd: this.#etcd.url, empty: await this.snapshot() }),
    );
  }

  async #attach({ dir, url, token, etcd, empty }) {
    for (const name of ['apiserver.crt', 'apiserver.key']) this.file(name, readFileSync(join(dir, name)));
    Object.assign(this, { url, token, ca: readFileSync(this.file('apiserver.crt'), 'utf8') });
    this.kubeconfig = this.writeKubeconfig('admin', { token });
    this.#etcd = new Etcd(etcd);
    this.#auditLog = join(dir, 'audit.log');
    await this.restore(empty);
  }

  /** All that is stored, but for events and Leases. */
  snapshot() {
    return this.#etcd.snapshot();
  }

  /** Takes the cluster back to a snapshot, and empties the audit. Stop Fitout's programs first. */
  async restore(snapshot) {
    const manager = this.#children.get('kube-controller-manager');
    if (manager) await end(manager);
    await this.#catchUp(await this.#etcd.restore(snapshot));
    this.#audited = { events: [], end: statSync(this.#auditLog).size };
    if (manager) this.startControllerManager(this.#hasNode);
  }

  /** Waits until the API server's caches and its list of groups show changes that were made in etcd. */
  async #catchUp(changes) {
    const definitions = (await this.get(collectionOf('CustomResourceDefinition'))).items;
    const isDefined = (group) => definitions.some(({ spec }) => spec.group === group);
    const groups = changes.flatMap(({ key }) => /\/customresourcedefinitions\/[^.]+\.(.+)/.exec(key)?.[1] ?? []);
    await eventually(async () => {
      const served = (await this.get('/apis')).groups.map(({ name }) => name);
      return groups.every((group) => served.includes(group) === isDefined(group));
    });
    for (const [kind, [, plural]] of Object.entries(KINDS)) {
      const last = changes.findLast(({ key }) => new RegExp(`^/registry/([^/]+\\.[^/]+/)?${plural}/`).test(key));
      const query = `resourceVersion=${last?.revision}&resourceVersionMatch=NotOlderThan&labelSelector=none`;
      if (last) await eventually(() => this.get(`${collectionOf(kind)}?${query}`));
    }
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
    // Go then collects garbage less often, which trades memory for processor time.
    const env = { ...toolEnv, GOGC: '300' };
    const child = launch(command, flags(values), { stdio: ['ignore', log, log], env });
    closeSync(log);
    this.#children.set(command, child);
    return child;
  }

  async #startStore() {
    const [client, peer, port] = await freePorts(3);
    const peers = `http://127.0.0.1:${peer}`;
    this.#etcd = new Etcd(`http://127.0.0.1:${client}`);
    this.#port = port;
    this.url = `https://127.0.0.1:${port}`;
    this.#launch('etcd', {
      'data-dir': this.file('etcd'),
      'listen-client-urls': this.#etcd.url,
      'advertise-client-urls': this.#etcd.url,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
      'unsafe-no-fsync': true,
      // This etcd is too old to be asked for a watch's progress. Unless it reports that by itself, the server's cache of
      // a quiet kind stays behind, and a watch from "the latest" fails with "Too large resource version".
      'experimental-watch-progress-notify-interval': '1s',
    });
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.file('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    this.file('tokens.csv', `${this.token},admin,admin,system:masters\n`);
    this.file('audit-policy.json', JSON.stringify(AUDIT_POLICY));
    this.kubeconfig = this.writeKubeconfig('admin', { token: this.token });
  }

  async startApiServer() {
    const child = this.#launch('kube-apiserver', {
      'etcd-servers': this.#etcd.url,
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
      'audit-log-path': this.#auditLog,
      'audit-log-maxsize': 4096,
      'watch-cache-sizes': UNCACHED.map((resource) => `${resource}#0`).join(','),
    });
    await eventually(async () => {
      if (child.exitCode !== null) return true;
      this.ca = readFileSync(this.file('apiserver.crt'), 'utf8');
      for (const path of ['/readyz', ...BUILT_IN.map((name) => `/api/v1/namespaces/${name}`)]) {
        if ((await this.request('GET', path)).status !== 200) return false;
      }
      return true;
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
    this.#hasNode = hasNode;
    this.#launch('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 200,
      'kube-api-burst': 400,
      'root-ca-file': this.file('apiserver.crt'),
      controllers: [...this.controllers, ...(hasNode ? NODE_CONTROLLERS : [])]
        .map((name) => `${name}-controller`)
        .join(','),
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

  /** Applies YAML text with kubectl. Objects go straight to the server, in the requests that kubectl would make. */
  async apply(manifests) {
    if (typeof manifests === 'string') {
      await this.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { input: manifests });
      return;
    }
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    for (const object of [manifests].flat()) {
      const path = `${await this.#pathOf(object)}?fieldManager=kubectl&force=true&fieldValidation=Strict`;
      await this.call('PATCH', path, object, { headers });
    }
  }

  /** Waits until the object's kind is served. */
  async #pathOf({ apiVersion, kind, metadata: { namespace = 'default', name } }) {
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const resource = await eventually(async () => {
      const { resources } = await this.call('GET', base);
      const found = resources.find((served) => served.kind === kind && !served.name.includes('/'));
      if (!found) throw new Error(`${apiVersion} has no ${kind}`);
      return found;
    });
    return [base, ...(resource.namespaced ? ['namespaces', namespace] : []), resource.name, name].join('/');
  }

  /** Waits until every CRD is served. */
  established() {
    return eventually(async () => {
      const { items } = await this.get(collectionOf('CustomResourceDefinition'));
      const isEstablished = ({ type, status }) => type === 'Established' && status === 'True';
      return items.every(({ status }) => status.conditions?.some(isEstablished));
    });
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
    await this.#etcd.put(`/registry/${key}`, JSON.stringify(object));
  }

  /** Every request that a ServiceAccount has made, as audit events. */
  audit() {
    const { events, end: start } = this.#audited;
    const added = Buffer.alloc(statSync(this.#auditLog).size - start);
    const log = openSync(this.#auditLog);
    readSync(log, added, { position: start });
    closeSync(log);
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
    for (const line of whole.toString().split('\n').slice(0, -1)) events.push(JSON.parse(line));
    this.#audited.end += whole.length;
    return [...events];
  }
}
