// A cluster with fitout-admission, and the questions that the tests of PodPolicies ask of it.
import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import { installAdmission, Replicas } from './admission.js';
import { SYSTEM } from './fitout.js';
import { configMap, object, STARTER } from './objects.js';
import { eventually } from './processes.js';
import { World } from './world.js';

export const MIRROR = { 'image-mirrors': 'registry.example: mirror.example' };

export const trusting = ({ certificate }) => ({ sources: [{ inline: certificate }], privateOnly: true });

/** The name of the ConfigMap that the pod mounts. */
export const bundleOf = ({ spec }) => spec.volumes?.find(({ name }) => name === 'fitout-ca-bundle')?.configMap.name;

export class Policies {
  #startReplicas;

  static shared(count, args, prepare = installAdmission) {
    const policies = new Policies();
    // Hooks run in the order given, and the replicas must stop before their cluster.
    after(() => policies.replicas?.stop());
    policies.world = World.shared({ prepare, controller: false });
    policies.#startReplicas = async (wanted = count) => {
      policies.replicas = await Replicas.start(policies.world.plane, wanted, args);
    };
    before(async () => {
      await policies.world.reset();
      await policies.#startReplicas();
    });
    return policies;
  }

  /** Takes the cluster back to how it was before the first test, with new replicas. */
  async reset() {
    await this.replicas.stop();
    await this.world.reset();
    await this.#startReplicas();
  }

  async restartReplicas(count) {
    await this.replicas.stop();
    await this.#startReplicas(count);
  }

  /** It selects the namespaces that have the label `policy: NAME`. */
  async put(name, spec) {
    const namespaceSelector = { matchLabels: { policy: name } };
    await this.world.put(object('PodPolicy', name, { spec: { mode: 'Enforce', namespaceSelector, ...spec } }));
  }

  /** Makes a namespace, a configuration and a policy of this name, and waits until every replica fits pods by it. */
  async enforce(name, spec, settings = MIRROR) {
    await this.namespace(name);
    await this.world.configure(name, settings);
    await this.put(name, spec);
    await this.status(name, 'RolledOut');
    await eventually(async () => (await this.admit(name)).metadata.annotations?.['fitout.dev/policy'] !== undefined);
  }

  /** Creates a pod, and gives it as it is stored. */
  create(key, spec = { containers: [{ name: 'app', image: 'registry.example/starter:1' }] }) {
    const path = `/api/v1/namespaces/${key.split('/')[0]}/pods`;
    return eventually(() => this.world.plane.call('POST', path, object('Pod', key, { spec })));
  }

  namespace(name, policy = name) {
    return this.world.put(object('Namespace', name, {}, { labels: { policy } }));
  }

  authority(name, certificate) {
    return this.world.put(configMap(`${SYSTEM}/${name}`, { 'ca-bundle.crt': certificate }));
  }

  /** Waits for a status of the present generation that has this reason, and that `check` accepts. */
  status(name, reason, check = () => true, options = {}) {
    return eventually(async () => {
      const { metadata, status } = await this.world.get('PodPolicy', name);
      const holds = status.observedGeneration === metadata.generation && status.conditions[0].reason === reason;
      assert.ok(
        holds && check(status),
        `${name} is not ${reason} as expected: ${JSON.stringify(status).slice(0, 3000)}`,
      );
      return { ...status, message: status.conditions[0].message };
    }, options);
  }

  /** Makes an edit, and waits until a new revision has this reason. */
  async revise(name, edit, reason = 'RolledOut', options = {}) {
    const before = (await this.world.get('PodPolicy', name))?.status.revision;
    await edit();
    return this.status(name, reason, ({ revision }) => revision !== before, options);
  }

  /** Waits until status lists the workload, in this state if one is given, and gives its entry. */
  listed(name, id, state) {
    return eventually(async () => {
      const { outdated = [] } = (await this.world.get('PodPolicy', name)).status;
      const entry = outdated.find((workload) => workload.id === id);
      assert.ok(
        entry && entry.state === (state ?? entry.state),
        `${id} is not ${state ?? 'listed'}: ${JSON.stringify(outdated)}`,
      );
      return entry;
    });
  }

  /** Makes a namespace for the policy of the same name, and waits until these workloads run in it. */
  async populate(name, workloads) {
    await this.namespace(name);
    await this.world.plane.apply(workloads);
    const keys = workloads.map(({ metadata }) => `${name}/${metadata.name}`);
    for (const [index, key] of keys.entries()) await this.world.podsRun(key, STARTER, workloads[index].spec.replicas);
    return keys;
  }

  async pods(namespace) {
    const { items } = await this.world.plane.get(`/api/v1/namespaces/${namespace}/pods`);
    return items.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** The pod that the server would store. A new namespace has to wait for its ServiceAccount. */
  admit(namespace, spec = {}, metadata = {}) {
    // The system namespace admits only restricted pods.
    const securityContext = {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      runAsNonRoot: true,
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const containers = [{ name: 'app', image: 'registry.example/starter:1', securityContext }];
    const pod = object('Pod', `${namespace}/probe`, { spec: { containers, ...spec } }, metadata);
    return eventually(() => this.world.plane.call('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod));
  }
}
