// containerd and a kubelet, in the namespaces that contain.sh has made.
import { openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toolsDir } from '../../scripts/lib/tools.js';
import { eventually, launch, run } from '../cluster/harness/processes.js';
import * as site from '../registry/site.js';

/** The node's address, at which pods reach the test's servers. */
export const NODE_ADDRESS = '10.88.0.1';

function start(name, command, args) {
  const log = openSync(site.write(`${name}.log`, ''), 'a');
  return launch(command, args, { stdio: ['ignore', log, log] });
}

async function startContainerd(registry) {
  const bridge = { type: 'bridge', bridge: 'cni0', isGateway: true, ipMasq: false };
  const plugins = [
    { ...bridge, ipam: { type: 'host-local', subnet: '10.88.0.0/24', routes: [{ dst: '10.0.0.0/16' }] } },
  ];
  const cni = site.write('cni/10-test.conflist', JSON.stringify({ cniVersion: '1.0.0', name: 'test', plugins }));
  const hosts = join(site.home, 'certs.d');
  site.write(
    `certs.d/${registry}/hosts.toml`,
    `server = "https://${registry}"\nca = "${site.caFile}"\n[host."https://${registry}"]\nca = "${site.caFile}"\n`,
  );
  const settings = `
    version = 2
    root = "${site.home}/containerd"
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${registry}/pause:1"
    restrict_oom_score_adj = true
    disable_apparmor = true
    cni = {bin_dir = "/usr/lib/cni", conf_dir = "${dirname(cni)}"}
    registry = {config_path = "${hosts}"}`;
  const child = start('containerd', 'containerd', ['--config', site.write('containerd.toml', settings)]);
  // The kubelet would pull this one without any pod's secret.
  const pull = ['images', 'pull', '--hosts-dir', hosts, '--user', `${site.USER}:${site.PASSWORD}`];
  await eventually(() => run('ctr', ['-n', 'k8s.io', ...pull, `${registry}/pause:1`]), { interval: 500 });
  return child;
}

function startKubelet(plane) {
  const never = [
    'memory.available',
    'nodefs.available',
    'nodefs.inodesFree',
    'imagefs.available',
    'imagefs.inodesFree',
  ];
  const settings = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    enableServer: false,
    authentication: { webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    makeIPTablesUtilChains: false,
    failSwapOn: false,
    protectKernelDefaults: true,
    oomScoreAdj: 0,
    maxOpenFiles: 1024,
    evictionHard: Object.fromEntries(never.map((signal) => [signal, '0%'])),
    imageGCHighThresholdPercent: 100,
    resolvConf: '',
    hairpinMode: 'none',
    volumePluginDir: join(site.home, 'volume-plugins'),
  };
  return start('kubelet', join(toolsDir, 'kubelet/bin/kubelet'), [
    `--config=${site.write('kubelet.json', JSON.stringify(settings))}`,
    `--kubeconfig=${plane.kubeconfig}`,
    `--node-ip=${NODE_ADDRESS}`,
  ]);
}

/** Gives the daemons' processes, once the node is ready. */
export async function startNode(plane, registry) {
  const daemons = [await startContainerd(registry), startKubelet(plane)];
  await eventually(async () => {
    const node = await plane.get('/api/v1/nodes/node');
    return node?.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') === true;
  });
  return daemons;
}
