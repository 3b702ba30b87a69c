// What the controller's tests have in common: a cluster that is empty when a file starts, and a small application to install in it.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, afterEach, before } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { loadAll } from 'js-yaml';
import { fitout } from '../../hosts/hosts.js';
import { ControlPlane } from './control-plane.js';
import { installFitout, startController, SYSTEM } from './fitout.js';
import { failPod, startKubelet } from './kubelet.js';
import { blueprint, configMap, imageOf, isReady, operand, pathOf } from './objects.js';
import { eventually } from './processes.js';

function isRolledOut({ metadata, spec, status }) {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count = 0) => count === spec.replicas);
}

export class World {
  /** No pod starts in a namespace whose name begins with one of these. */
  slowNamespaces = new Set();
  #checkpoint;
  #hasController;

  /**
   * Starts before the file's first test and stops after its last. A pod whose image has `broken` in it never runs, and
   * one whose image has `short-lived` in it crashes soon after it is ready.
   * Node 20 runs a file's `before` hooks all at once, so another such hook has to await `started`.
   */
  static shared({ prepare = installFitout, controller = true, hasOwnPlane = false } = {}) {
    const world = new World();
    world.#hasController = controller;
    let stopKubelet;
    async function start() {
      world.plane = await (hasOwnPlane ? ControlPlane.start({ prepare }) : ControlPlane.borrow({ prepare }));
      const isSlow = ({ metadata }) => [...world.slowNamespaces].some((start) => metadata.namespace.startsWith(start));
      stopKubelet = startKubelet(world.plane, {
        canPull: (image, pod) => !image.includes('broken') && !isSlow(pod),
        crashes: (image) => image.includes('short-lived'),
      });
      if (controller) await world.start();
    }
    before(() => (world.started = start()));
    afterEach(() => world.slowNamespaces.clear());
    after(async () => {
      await world.controller?.stop();
      await stopKubelet?.();
      await world.plane?.stop();
    });
    return world;
  }

  /** The first call notes what the cluster holds. Each later one takes it back to that, with a new controller. */
  async reset() {
    await this.started;
    if (!this.#checkpoint) {
      // The controller manager's first work is done, so an untouched cluster will still equal the checkpoint.
      await eventually(
        async () => (await this.get('Deployment', `${SYSTEM}/fitout-controller`)).status.readyReplicas === 1,
      );
      this.#checkpoint = await this.plane.snapshot();
      return;
    }
    const isStopped = this.#hasController && this.controller.child.killed;
    if (!isStopped && isDeepStrictEqual(await this.plane.snapshot(), this.#checkpoint)) return;
    await this.controller?.stop();
    await this.plane.restore(this.#checkpoint);
    if (this.#hasController) await this.start();
  }

  async start(options) {
    await this.controller?.stop();
    this.controller = await startController(this.plane, options);
  }

  async put(...objects) {
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    for (const object of objects) {
      const { namespace, name } = object.metadata;
      const path = pathOf(object.kind, namespace ? `${namespace}/${name}` : name);
      await this.plane.call('PATCH', `${path}?fieldManager=test&force=true`, object, { headers });
    }
  }

  /** Objects are named `NAMESPACE/NAME`, or `NAME` when they are cluster-scoped. */
  get(kind, key) {
    return this.plane.get(pathOf(kind, key));
  }

  patch(kind, key, patch) {
    return this.plane.call('PATCH', `${pathOf(kind, key)}?fieldManager=someone`, patch);
  }

  delete(kind, key) {
    return this.plane.call('DELETE', pathOf(kind, key));
  }

  gone(kind, key) {
    return eventually(async () => (await this.get(kind, key)) === undefined);
  }

  async namespace(name) {
    await this.put({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }

  /** Creates a Blueprint, and an Operand for each key of `operands`, and waits until those are ready. */
  async install(name, operands, spec) {
    await this.put(blueprint(name, spec));
    for (const [key, own] of Object.entries(operands)) {
      await this.namespace(key.split('/')[0]);
      await this.put(operand(key, name, own));
    }
    for (const key of Object.keys(operands)) await this.ready(key);
  }

  /** Installs this many Operands, each in a namespace of its own, and gives their keys. */
  async fleet(name, size, spec) {
    const keys = Array.from({ length: size }, (_, index) => `${name}-${index}/one`);
    await this.install(name, Object.fromEntries(keys.map((key) => [key, {}])), spec);
    return keys;
  }

  /** Applies the roles that `fitout rbac` prints for a Blueprint. */
  async grantRoles(offered) {
    const { stdout, stderr, status } = fitout(['rbac', '-'], JSON.stringify(offered));
    assert.equal(status, 0, stderr);
    await this.plane.apply(loadAll(stdout).filter(Boolean));
  }

  configure(name, data) {
    return this.put(configMap(`${SYSTEM}/${name}-config`, data));
  }

  /** Waits until a condition is true of the Operand's present generation, and gives its status. */
  condition(key, type, reason) {
    return eventually(() => this.#assertCondition(key, type, reason));
  }

  async #assertCondition(key, type, reason) {
    const { metadata, status } = await this.get('Operand', key);
    const found = status.conditions?.find((condition) => condition.type === type && condition.status === 'True');
    const holds = found?.observedGeneration === metadata.generation && (reason ?? found.reason) === found.reason;
    assert.ok(holds, `${key} is not ${type} ${reason ?? ''}: ${JSON.stringify(status.conditions?.[0])}`);
    return { ...status, message: found.message };
  }

  ready(key) {
    return this.condition(key, 'Ready');
  }

  async image(key) {
    const deployment = await this.get('Deployment', key);
    assert.ok(deployment, `there is no Deployment ${key}`);
    return deployment.spec.template.spec.containers[0].image;
  }

  /** Waits until the Deployment has rolled the image out, and its Operand is ready with that image. */
  runs(key, image) {
    return eventually(async () => {
      const deployment = await this.get('Deployment', key);
      assert.equal(deployment?.spec.template.spec.containers[0].image, image);
      assert.ok(isRolledOut(deployment), `${key} has not rolled out: ${JSON.stringify(deployment.status)}`);
      // A shared change leaves the Operand's generation as it is, so Ready alone may be from before the change.
      const status = await this.#assertCondition(key, 'Ready');
      const reported = status.images.map((entry) => entry.image);
      assert.ok(reported.includes(image), `${key} is ready with ${reported}`);
      return status;
    });
  }

  /** Gives the containers of the pods in this phase a state, as a kubelet would. Returns whether there were any. */
  async failPods(namespace, state, phase = 'Running') {
    const path = `/api/v1/namespaces/${namespace}/pods`;
    const { items } = await this.plane.get(`${path}?fieldSelector=status.phase=${phase}`);
    for (const pod of items) await failPod(this.plane, pod, state);
    return items.length > 0;
  }

  /** The pods that have the workload's name as their label `app`, and are not being deleted. */
  async podsOf(key) {
    const [namespace, name] = key.split('/');
    const { items } = await this.plane.get(`/api/v1/namespaces/${namespace}/pods?labelSelector=app=${name}`);
    return items.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** Waits until the workload has just this many pods, all ready and with this image. */
  podsRun(key, image, count = 1) {
    return eventually(async () => {
      const found = (await this.podsOf(key)).map((pod) => [imageOf(pod), isReady(pod)]);
      const expected = Array(count).fill([image, true]);
      assert.deepEqual(found, expected, `the pods of ${key}, and whether they are ready: ${JSON.stringify(found)}`);
    });
  }

  /** Runs a CronJob by hand, and gives the key of its Job and the image that its pod got. */
  async runJob(key) {
    const [namespace, cronJob] = key.split('/');
    const name = `${cronJob}-${randomUUID().slice(0, 8)}`;
    await this.plane.kubectl(['create', 'job', name, '-n', namespace, `--from=cronjob/${cronJob}`]);
    const path = `/api/v1/namespaces/${namespace}/pods?labelSelector=job-name=${name}`;
    const pod = await eventually(async () => (await this.plane.get(path)).items[0] ?? false);
    return { job: `${namespace}/${name}`, image: imageOf(pod) };
  }

  succeeded(job) {
    return eventually(async () => Boolean((await this.get('Job', job)).status.completionTime));
  }

  /** How many pod templates the Deployment has had. */
  async rollouts(key) {
    return Number((await this.get('Deployment', key)).metadata.annotations['deployment.kubernetes.io/revision']);
  }

  /** Waits for an event on the Operand. */
  event(key, reason) {
    const [namespace, name] = key.split('/');
    const query = `fieldSelector=involvedObject.kind=Operand,involvedObject.name=${name},reason=${reason}`;
    return eventually(
      async () => (await this.plane.get(`/api/v1/namespaces/${namespace}/events?${query}`)).items[0] ?? false,
    );
  }

  /** The controller's requests, from the API server's audit log. */
  requests() {
    return this.plane.audit().filter(({ userAgent }) => userAgent === 'fitout-controller');
  }

  /** Gives a function that lists the writes, dry runs included, to applied objects since this call. */
  async watchWrites(namespaces = '') {
    await this.controller.idle();
    const since = this.plane.audit().length;
    return () =>
      this.plane
        .audit()
        .slice(since)
        .filter(
          ({ impersonatedUser, verb, objectRef }) =>
            impersonatedUser && verb !== 'get' && objectRef.namespace?.startsWith(namespaces),
        )
        .map(({ verb, objectRef, requestURI }) => {
          const action = requestURI.includes('dryRun') ? 'rehearse' : verb;
          return `${action} ${objectRef.resource} ${objectRef.namespace}/${objectRef.name}`;
        });
  }
}
