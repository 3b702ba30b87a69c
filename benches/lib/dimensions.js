// Inputs that grow along one dimension each.

import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { JOB_ARGS, NAMESPACE, configMap, deployment, jobFiles, repository, service, times } from './job.js';

/**
 * `proof` occurs in the output once for each of the `count` things, which shows that all the work was done.
 * @typedef {{ files: Record<string, string>, args: string[], proof: string }} Input
 * @typedef {{ name: string, count: number, input: (count: number) => Input }} Dimension
 */

const BLUEPRINT = `apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata: {name: shop}
spec:
  version: "1.4.2"
  images: {server: "${repository(0)}:v1.4.2"}
  components:
    - name: server
      manifests: [server.yaml]
      containers: {server: {name: server}}
  allowedNamespaces: ["team-*"]
`;

/** @param {number} index */
const operand = (index) => `apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata: {name: shop, namespace: team-${index}}
spec: {blueprint: shop}
`;

const POLICY = `apiVersion: fitout.dev/v1alpha1
kind: PodPolicy
metadata: {name: corp}
spec: {mode: Enforce, restart: true, namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: corp-config, namespace: fitout-system}
data: {image-mirrors: "'*': other.example.com"}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
`;

/** Each runs an image of its own. @param {number} count */
const workloads = (count) =>
  times(count, (index) => deployment(`app-${index}`, `${repository(index)}:v1.4.2`)).join('---\n');

/**
 * Rules grow together with the workloads that they match, so that trying each rule on each image would show.
 * @param {string} key
 * @param {(index: number) => string} replacement
 * @returns {Dimension['input']}
 */
const oneRulePerWorkload = (key, replacement) => (count) => ({
  files: {
    'manifests.yaml': workloads(count),
    'config.yaml': configMap('fitout-config', [
      `${key}: |`,
      ...times(count, (index) => `  ${repository(index)}: ${replacement(index)}`),
    ]),
  },
  args: ['render', 'manifests.yaml', '--with', 'config.yaml'],
  proof: 'other.example.com/',
});

/**
 * @param {(count: number) => string[]} lines the `data` of a ConfigMap
 * @returns {Dimension['input']}
 */
const imagesInText = (lines) => (count) => ({
  files: { 'manifests.yaml': configMap('images', lines(count)) },
  args: ['render', 'manifests.yaml', '--mirror', '*=other.example.com'],
  proof: 'other.example.com/',
});

/** Copies of the smallest public root, which keeps 1,000 within a ConfigMap, with differing signatures. @param {number} count */
function distinctCertificates(count) {
  const smallest = rootCertificates.reduce((best, pem) => (pem.length < best.length ? pem : best));
  return times(count, (index) => {
    const der = Buffer.from(new X509Certificate(smallest).raw);
    der.writeUInt16BE(index, der.length - 2);
    return new X509Certificate(der).toString();
  }).join('');
}

/** @type {Dimension[]} */
export const DIMENSIONS = [
  {
    name: 'objects',
    count: 1000,
    input: (count) => ({ files: jobFiles(count), args: JOB_ARGS, proof: `namespace: ${NAMESPACE}` }),
  },
  {
    name: 'Blueprints',
    count: 100,
    input: (count) => ({
      files: {
        'all.yaml': times(count, (index) =>
          [BLUEPRINT, operand(index)].join('---\n').replace(/: shop\b/g, `: shop-${index}`),
        ).join('---\n'),
        'server.yaml': deployment('shop', 'placeholder'),
      },
      args: ['render', '.'],
      proof: `${repository(0)}:v1.4.2`,
    }),
  },
  {
    name: 'Operands',
    count: 500,
    input: (count) => ({
      files: {
        'blueprint.yaml': BLUEPRINT,
        'server.yaml': deployment('${fitout.name}', 'server'),
        'operands.yaml': times(count, operand).join('---\n'),
      },
      args: ['render', '.'],
      proof: `${repository(0)}:v1.4.2`,
    }),
  },
  {
    name: 'overrides',
    count: 500,
    input: oneRulePerWorkload('image-overrides', (index) => `other.example.com/fix-${index}:v1.4.3`),
  },
  {
    name: 'mirror rules',
    count: 500,
    input: oneRulePerWorkload('image-mirrors', (index) => `other.example.com/copy-${index}`),
  },
  {
    name: 'mirror set entries',
    count: 500,
    input: (count) => ({
      files: {
        'manifests.yaml': times(count, (index) => deployment(`app-${index}`, `${repository(index)}:v1`)).join('---\n'),
        'mirrors.yaml': JSON.stringify({
          apiVersion: 'config.openshift.io/v1',
          kind: 'ImageTagMirrorSet',
          metadata: { name: 'all' },
          spec: {
            imageTagMirrors: times(count, (index) => ({
              source: repository(index),
              mirrors: [`other.example.com/copy-${index}`],
            })),
          },
        }),
      },
      args: ['explain', 'manifests.yaml', '--with', 'mirrors.yaml', '--disconnected'],
      proof: 'other.example.com/',
    }),
  },
  {
    name: 'Operands in a diff',
    count: 200,
    input: (count) => ({
      files: {
        'blueprint.yaml': BLUEPRINT,
        'server.yaml': deployment('${fitout.name}', 'server'),
        'operands.yaml': times(count, operand).join('---\n'),
        'fix.txt': 'server: other.example.com/fix:v1.4.3',
      },
      args: ['diff', '.', '--new-overrides', 'fix.txt'],
      proof: '(changed)',
    }),
  },
  {
    name: 'certificates',
    count: 100,
    input: (count) => ({
      files: {
        'manifests.yaml': deployment('app', `${repository(0)}:v1.4.2`),
        'roots.pem': distinctCertificates(count),
      },
      args: ['render', 'manifests.yaml', '--namespace', NAMESPACE, '--ca-bundle', 'roots.pem', '--private-only'],
      proof: '-----BEGIN CERTIFICATE-----',
    }),
  },
  {
    name: 'images in one script',
    count: 2000,
    input: imagesInText((count) => ['run.sh: |', ...times(count, (index) => `  pull ${repository(index)}:v1`)]),
  },
  {
    name: 'images in one JSON string',
    count: 2000,
    input: imagesInText((count) => {
      const helpers = Object.fromEntries(times(count, (index) => [`h${index}`, { image: `${repository(index)}:v1` }]));
      return [`helpers: ${JSON.stringify(JSON.stringify(helpers))}`];
    }),
  },
  {
    name: 'images in parts',
    count: 2000,
    input: imagesInText((count) =>
      times(count, (index) => [`a${index}.repository: ${repository(index)}`, `a${index}.tag: v1`]).flat(),
    ),
  },
  {
    name: 'lock entries',
    count: 500,
    input: (count) => ({
      files: {
        'manifests.yaml': workloads(count),
        'images.lock': times(count, (index) => `${repository(index)}:v1.4.2: sha256:${'a'.repeat(64)}`).join('\n'),
      },
      args: ['render', 'manifests.yaml', '--lock', 'images.lock'],
      proof: '@sha256:',
    }),
  },
  {
    name: 'CEL values',
    count: 100,
    input: (count) => {
      const values = times(count, (index) => ({ name: `v${index}`, expression: `name + '-chosen-${index}'` }));
      const settings = times(count, (index) => `s${index}: \${fitout.values.v${index}}`);
      return {
        files: {
          'blueprint.yaml': `${BLUEPRINT}  values: ${JSON.stringify(values)}\n`,
          'server.yaml': [deployment('server', 'server'), configMap('settings', settings)].join('---\n'),
          'operands.yaml': operand(0),
        },
        args: ['render', '.'],
        proof: '-chosen-',
      };
    },
  },
  {
    name: 'workloads under a PodPolicy',
    count: 500,
    input: (count) => ({
      files: { 'policy.yaml': POLICY, 'dump.yaml': workloads(count).replace(/^metadata:$/gm, '$&\n  namespace: shop') },
      args: ['explain', '.'],
      proof: 'it is restarted for',
    }),
  },
  {
    name: 'PodPolicies that select the same pods',
    count: 3,
    input: (count) => {
      const policy = (/** @type {number} */ index) =>
        POLICY.replaceAll('corp', `corp-${index}`).replace(
          "'*': other.example.com",
          `${repository(index)}: other.example.com/copy-${index}`,
        );
      const dump = workloads(100).replace(/^metadata:$/gm, '$&\n  namespace: shop');
      return {
        files: { 'policies.yaml': times(count, policy).join('---\n'), 'dump.yaml': dump },
        args: ['explain', '.'],
        proof: 'it is restarted for',
      };
    },
  },
  {
    name: 'components in a chain',
    count: 100,
    input: (count) => {
      const components = times(count, (index) => ({
        name: `part-${index}`,
        manifests: [`part-${index}.yaml`],
        dependsOn: [index - 2, index - 1].filter((other) => other >= 0).map((other) => `part-${other}`),
      }));
      const spec = { components, allowedNamespaces: ['team-*'] };
      const blueprint = { apiVersion: 'fitout.dev/v1alpha1', kind: 'Blueprint', metadata: { name: 'shop' }, spec };
      const parts = times(
        count,
        (index) => /** @type {const} */ ([`part-${index}.yaml`, deployment(`app-${index}`, `${repository(0)}:v1`)]),
      );
      return {
        files: {
          'blueprint.yaml': JSON.stringify(blueprint),
          'operands.yaml': operand(0),
          ...Object.fromEntries(parts),
        },
        args: ['render', '.'],
        proof: `${repository(0)}:v1`,
      };
    },
  },
  {
    name: 'Services in NO_PROXY',
    count: 100,
    input: (count) => ({
      files: {
        'manifests.yaml': [workloads(50), ...times(count, (index) => service(`app-${index}`))].join('---\n'),
      },
      args: ['render', 'manifests.yaml', '--namespace', NAMESPACE, '--proxy', 'http://proxy.example.com:3128'],
      proof: 'kind: Service\n',
    }),
  },
  {
    name: 'keys in one mapping',
    count: 10_000,
    input: (count) => ({
      files: {
        'manifests.yaml': configMap(
          'wide',
          times(count, (index) => `setting-${index}: chosen`),
        ),
      },
      args: ['render', 'manifests.yaml', '--namespace', NAMESPACE],
      proof: ': chosen',
    }),
  },
];
