// node tests/released/record.js TREE: records a release from its checkout, built with `npm test -- build`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure, main } from '../../scripts/lib/run.js';
import { installAdmission, Replicas } from '../cluster/harness/admission.js';
import { ControlPlane } from '../cluster/harness/control-plane.js';
import { startKubelet } from '../cluster/harness/kubelet.js';
import { crd, withStatus } from '../cluster/harness/objects.js';
import { Policies } from '../cluster/harness/policies.js';
import { run } from '../cluster/harness/processes.js';
import { World } from '../cluster/harness/world.js';
import * as site from '../registry/site.js';
import { dump, keyOf, RECORDS_DIR } from './records.js';
import { play } from './scenes.js';

/** What Kubernetes and `deploy/` bring is there in the next cluster too. The release fills in the webhooks. */
const isBuiltIn = (object) =>
  object.kind !== 'MutatingWebhookConfiguration' &&
  (object.metadata.labels?.['app.kubernetes.io/part-of'] === 'fitout' ||
    object.metadata.labels?.['kubernetes.io/bootstrapping'] ||
    /^(default|kube-|fitout-system\/(fitout-(controller|admission)|default))/.test(keyOf(object)));

async function lockImage(fitout) {
  const registry = await site.Registry.start('source');
  try {
    await registry.pushIndex('team/web', '1');
    const lockedImage = `${registry.host}/team/web:1`;
    const access = ['--registry-ca', site.caFile, '--authfile', site.writeAuthFile('auth.json', [registry.host])];
    return { lockedImage, lock: await fitout(['lock', '-', ...access], site.podOf([lockedImage])) };
  } finally {
    registry.stop();
  }
}

async function recordCluster(release) {
  const world = new World();
  const policies = Object.assign(new Policies(), { world });
  world.plane = await ControlPlane.start({
    async prepare(plane) {
      await plane.apply(withStatus(crd('example.com', 'Notebook')));
      await installAdmission(plane, release.tree);
    },
  });
  const stopKubelet = startKubelet(world.plane, { canPull: (image) => !image.includes('broken') });
  try {
    await world.start({ program: join(release.tree, 'pkg/dist/controller.js') });
    policies.replicas = await Replicas.start(world.plane, 1, [], release.tree);
    await play(policies, release);
    await world.controller.idle();
    return (await dump(world.plane)).filter((object) => !isBuiltIn(object));
  } finally {
    await Promise.all([world.controller?.stop(), policies.replicas?.stop(), stopKubelet()]);
    await world.plane.stop();
  }
}

await main(async () => {
  if (!process.argv[2]) throw new Failure('name the checkout of the release: node tests/released/record.js TREE');
  const tree = resolve(process.argv[2]);
  const fitout = (args, input) => run(join(tree, 'target/debug/fitout'), args, { input, env: site.isolatedEnv() });
  const commit = (await run('git', ['-C', tree, 'rev-parse', '--short=7', 'HEAD'])).trim();
  const locked = await lockImage(fitout);
  const objects = await recordCluster({ tree, fitout, ...locked });

  const dir = join(RECORDS_DIR, commit);
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'images.lock'), locked.lock);
  writeFileSync(join(dir, 'cluster.jsonl'), objects.map((object) => `${JSON.stringify(object)}\n`).join(''));
  console.log(`recorded tests/released/${commit}`);
});
