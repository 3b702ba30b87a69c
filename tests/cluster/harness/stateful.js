// An application with every kind of data that has to outlive it, some of which was there before Fitout.
import assert from 'node:assert/strict';
import { blueprint, claim, configMap, crd, object, operand, ownedBy, withStatus } from './objects.js';
import { eventually } from './processes.js';

const annotated = (name, annotations) => object('ConfigMap', name, {}, { annotations });
const volume = (name) =>
  object('PersistentVolume', name, {
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, nfs: { server: 'nfs.example', path: '/' } },
  });

/** With `viaResource`, users write a Store, and the controller keeps its Operand. */
export class StatefulApp {
  #uids = new Map();

  constructor(world, name, viaResource) {
    Object.assign(this, { world, name, viaResource, namespace: `${name}-a`, key: `${name}-a/db` });
    this.definition = withStatus(crd(`${name}.example`, 'Store'));
    const local = (kind, ...names) => names.map((one) => [kind, `${this.namespace}/${one}`]);
    /** Each list has the kind and key of its objects. */
    this.data = [
      ...local('PersistentVolumeClaim', 'new', 'adopted'),
      ...local('Secret', 'adopted', 'filled'),
      ...local('ConfigMap', 'keep', 'helm'),
      ...local('ServiceAccount', 'marked-later'),
      ['PersistentVolume', this.namespace],
    ];
    this.optional = [...local('Secret', 'plain'), ...local('ConfigMap', 'settings'), ['ClusterRole', this.namespace]];
    this.server = [...local('Deployment', 'db'), ...local('Service', 'db')];
  }

  /** How kubectl names what the user has written. */
  get handle() {
    return ['-n', this.namespace, this.viaResource ? `stores.${this.name}.example/db` : 'operand/db'];
  }

  blueprint({ hasStorage = true } = {}) {
    const extra = [
      ...['new', 'adopted'].map(claim),
      ...['adopted', 'filled', 'plain'].map((name) => object('Secret', name, { stringData: { user: 'app' } })),
      annotated('keep', { 'fitout.dev/keep': 'true' }),
      annotated('helm', { 'helm.sh/resource-policy': 'keep' }),
      configMap('settings', {}),
      // No watch reports a change to this kind.
      object('ServiceAccount', 'marked-later'),
      volume('${fitout.namespace}'),
      object('ClusterRole', '${fitout.namespace}'),
    ];
    const fields = { 'parameters.storage': ['spec.parameters.storage'] };
    const made = blueprint(this.name, {
      extra: hasStorage ? extra : undefined,
      scope: 'Cluster',
      serviceAccount: this.name,
      parameters: { replicas: { default: 1 }, storage: { default: true } },
      accepts: this.viaResource ? [{ group: `${this.name}.example`, kind: 'Store', reconcile: true, fields }] : [],
    });
    if (hasStorage) made.spec.components.at(-1).when = { parameters: { storage: true } };
    return made;
  }

  /** Applies all that a user keeps in Git. */
  async apply() {
    const { world, name } = this;
    await world.grantRoles(this.blueprint());
    await world.put(this.blueprint());
    if (!this.viaResource) await world.put(operand(this.key, name));
  }

  async install() {
    const { world, name, namespace } = this;
    await world.namespace(namespace);
    const handOver = (made) => ({
      ...made,
      metadata: { ...made.metadata, annotations: { 'fitout.dev/owner': this.key } },
    });
    let owner;
    if (this.viaResource) {
      const store = { apiVersion: `${name}.example/v1`, kind: 'Store', metadata: { name: 'db' }, spec: {} };
      owner = await world.plane.call('POST', `/apis/${name}.example/v1/namespaces/${namespace}/stores`, store);
    } else {
      // Fitout deletes this one, and the garbage collector would then delete what it owns.
      await world.put(handOver(configMap(`${namespace}/settings`, {})));
      owner = await world.get('ConfigMap', `${namespace}/settings`);
    }
    const secret = object('Secret', `${namespace}/adopted`, { data: { user: btoa('app'), password: btoa('old') } });
    const earlier = [claim(`${namespace}/adopted`), secret].map((made) => ownedBy(owner, made));
    const account = ownedBy(owner, object('ServiceAccount', `${namespace}/marked-later`));
    await world.put(...(this.viaResource ? [...earlier, account] : earlier.map(handOver)));
    await this.apply();
    await this.ready();
    await world.patch('Secret', `${namespace}/filled`, { stringData: { password: 'old' } });
    const metadata = { annotations: { 'fitout.dev/keep': 'true' } };
    await world.patch('ServiceAccount', `${namespace}/marked-later`, { metadata });
    for (const [kind, key] of [...this.data, ...this.optional, ...this.server]) {
      this.#uids.set(`${kind} ${key}`, (await world.get(kind, key)).metadata.uid);
    }
  }

  async ready() {
    await eventually(async () => Boolean(await this.world.get('Operand', this.key)));
    return this.world.ready(this.key);
  }

  /** These are the very objects that were installed, nothing is deleting them, and no password has been lost. */
  async assertIntact(objects) {
    for (const [kind, key] of objects) {
      const { metadata, data } = (await this.world.get(kind, key)) ?? assert.fail(`${kind} ${key} has gone`);
      const expected = [this.#uids.get(`${kind} ${key}`), undefined];
      assert.deepEqual([metadata.uid, metadata.deletionTimestamp], expected, `${kind} ${key}`);
      if (kind === 'Secret' && metadata.name !== 'plain') assert.equal(data.password, btoa('old'), key);
    }
  }
}
