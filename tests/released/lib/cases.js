// The command lines that are recorded. They run in a release's folder, on its copy of the examples.

/** Certificates are judged at a fixed time, so that the answers never age. */
export const NOW = '2027-01-01T00:00:00Z';

/** Beside each example as it is. The options are the flags in camelCase. */
export const VARIANTS = {
  'autoscaler-mirrored': { example: 'autoscaler', options: { mirror: ['quay.io=registry.example/quay'] } },
  'cloud-controller-azure': { example: 'cloud-controller', options: { platform: 'Azure' } },
  'cloud-controller-openstack': { example: 'cloud-controller', options: { platform: 'OpenStack' } },
  'hosted-cluster-registry': { example: 'hosted-cluster', options: { enable: ['ImageRegistry'] } },
  'llama-stack-upgraded': { example: 'llama-stack', options: { release: '2.26.0' } },
  'llama-stack-every-client': {
    example: 'llama-stack',
    options: { trustClients: ['openssl', 'go', 'python', 'node', 'curl', 'git', 'aws', 'java'] },
  },
};

/** Commands whose JSON is read by other programs. */
export const JSON_COMMANDS = [
  'explain examples/autoscaler',
  'explain examples/cloud-controller',
  'explain examples/hosted-cluster',
  'explain examples/llama-stack',
  'diff examples/llama-stack --to-release 2.26.0',
  'images examples/llama-stack',
  'certs examples/llama-stack/platform-ca.yaml',
];

export function renderArguments({ example, options }) {
  const flags = Object.entries(options).map(
    ([name, value]) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`,
  );
  return ['render', `examples/${example}`, '--now', NOW, ...flags];
}
