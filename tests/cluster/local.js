// npm run cluster: a control plane on loopback, with the controller and an example, until Ctrl-C.
import { join } from 'node:path';
import { run } from '../../scripts/lib/run.js';
import { cli, root, tool } from '../../scripts/lib/tools.js';
import { ControlPlane } from './harness/control-plane.js';
import { installFitout, startController } from './harness/fitout.js';
import { startKubelet } from './harness/kubelet.js';

const example = join(root, 'examples/llama-stack');
run('cargo', ['build', '--quiet']);
console.log('starting etcd, kube-apiserver, kube-controller-manager and the controller');
const plane = await ControlPlane.start({ prepare: installFitout });
// The controller runs as a process here, and its pod would only pretend to.
await plane.kubectl(['-n', 'fitout-system', 'delete', 'deployment', 'fitout-controller']);
startKubelet(plane, { canPull: (image) => !image.includes('broken') });
const controller = await startController(plane);

await plane.kubectl(['create', 'namespace', 'team-a']);
await plane.apply(run(cli(), ['pack', example], { stdio: ['ignore', 'pipe', 'inherit'] }));
for (const file of ['config.yaml', 'platform-ca.yaml', 'operand.yaml'])
  await plane.kubectl(['apply', '-f', join(example, file)]);
await plane.kubectl(['-n', 'team-a', 'wait', 'operand/chat', '--for=condition=Ready', '--timeout=120s']);

console.log(`
Ready. In another terminal:

  export KUBECONFIG=${plane.kubeconfig} PATH=${join(tool('kubectl'), '..')}:$PATH
  kubectl get operands,deployments -n team-a
  kubectl describe operand chat -n team-a
  kubectl edit configmap llama-stack-operator-config -n fitout-system
  curl ${controller.url}/metrics

There is no node: pods are marked ready, unless their image has "broken" in its name. Ctrl-C removes everything.
`);
controller.child.stdout.pipe(process.stdout);
await controller.child.ended;
process.exit(1);
