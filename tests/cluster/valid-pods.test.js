// A pod that the API server accepts without Fitout is accepted with it, and fitting it again changes nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { makeAuthority } from '../support/authority.js';
import { object } from './harness/objects.js';
import { MIRROR, Policies, trusting } from './harness/policies.js';
import { randomPod } from './harness/random-pod.js';

const policies = Policies.shared(1);
const { world } = policies;
const FIRST_SEED = Number(process.env.FITOUT_SEED ?? 1);
const PODS = Number(process.env.FITOUT_PODS ?? 150);
/** The seed of a rare pod, whose empty JAVA_TOOL_OPTIONS hides that of its `envFrom`. */
const BLANK_OPTIONS = 821;

async function prepare(name, policy, level) {
  const labels = { policy, 'pod-security.kubernetes.io/enforce': level };
  const annotations = { 'kubernetes.io/enforce-mountable-secrets': 'true' };
  const own = [{ name: 'own' }];
  await world.put(object('Namespace', name, {}, { labels }));
  await world.put(object('ServiceAccount', `${name}/locked`, { secrets: own, imagePullSecrets: own }, { annotations }));
  await policies.admit(name);
}

const send = (namespace, pod) =>
  world.plane.call('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod).catch((error) => ({ error }));

for (const level of ['privileged', 'restricted']) {
  test(`at the ${level} level`, async (t) => {
    await prepare(`plain-${level}`, 'none', level);
    await prepare(level, level, level);
    const proxy = 'httpsProxy: http://me:secret@proxy.example:3128';
    await world.configure(level, { ...MIRROR, 'image-pull-secrets': '[login]', proxy });
    await policies.put(level, { failurePolicy: 'Fail', trust: trusting(makeAuthority('Corp')) });
    await world.configure(`${level}-team`, {
      'image-mirrors': '"*": all.example',
      'image-overrides': 'redis: redis:7',
    });
    await policies.put(`${level}-team`, {
      failurePolicy: 'Fail',
      namespaceSelector: { matchLabels: { policy: level } },
      podSelector: { matchLabels: { team: 'a' } },
      trust: { ...trusting(makeAuthority('Team')), clients: ['git', 'aws'] },
    });
    for (const name of [level, `${level}-team`]) await policies.status(name, 'RolledOut');

    let [accepted, fitted] = [0, 0];
    for (const seed of [...Array.from({ length: PODS }, (_, index) => FIRST_SEED + index), BLANK_OPTIONS]) {
      const pod = randomPod(seed, level === 'restricted');
      if ((await send(`plain-${level}`, pod)).error) continue;
      const once = await send(level, pod);
      assert.equal(once.error, undefined, `seed ${seed}: ${String(once.error).slice(0, 1000)}`);
      const { name, labels, annotations } = once.metadata;
      const twice = await send(level, { ...pod, metadata: { name, labels, annotations }, spec: once.spec });
      assert.deepEqual(
        [twice.error, twice.spec, twice.metadata?.annotations],
        [undefined, once.spec, annotations],
        `seed ${seed}`,
      );
      accepted += 1;
      fitted += Number(Boolean(annotations?.['fitout.dev/fitted']));
    }
    t.diagnostic(`${accepted} of ${PODS + 1} were valid, and ${fitted} of those were fitted`);
    assert.ok(fitted > PODS / 3);
  });
}
