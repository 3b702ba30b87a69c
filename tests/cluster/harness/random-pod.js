// Pods that are made to collide with what Fitout adds. Many are not valid to begin with.
import { createHash } from 'node:crypto';

const IMAGES = [
  'registry.example/web:1',
  'registry.example/web',
  `registry.example/web@sha256:${'a'.repeat(64)}`,
  `registry.example/${'long/'.repeat(46)}web:1`,
  'mirror.example/web:1',
  'redis:6',
  'localhost:5000/a',
  '[::1]:5000/a:1',
  'Not/An:Image!',
  '$(IMAGE)',
  'auto',
];
const VARIABLES = [
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'no_grpc_proxy', 'NODE_USE_ENV_PROXY'],
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'REQUESTS_CA_BUNDLE', 'JAVA_TOOL_OPTIONS', 'GIT_CONFIG_PARAMETERS', 'OTHER'],
];
const VALUES = [
  '',
  'a.example,b.example',
  '*',
  '$(OTHER)',
  '-Xmx1g',
  'http://own.example:80',
  '/own.pem',
  "'a.b=c'",
  'é\n',
];
const PATHS = [
  '/etc/ssl/certs/ca-bundle',
  '/etc/ssl/certs/ca-bundle/',
  '/etc/ssl/certs/ca-bundle/ca-bundle.crt',
  '/etc/ssl/certs',
  '/etc',
  '/fitout-ca-bundle',
  '/data',
];
const VOLUMES = ['fitout-ca-bundle', 'data', 'certs'];
const ANNOTATIONS = [
  ['fitout.dev/trust', 'false'],
  ['fitout.dev/proxy', 'false'],
  ['fitout.dev/trust', 'perhaps'],
  ['fitout.dev/trust-clients', 'java,wget'],
  ['fitout.dev/fitted', 'not a record'],
  ['fitout.dev/fitted', '{"bundle":"gone","pullSecrets":["own"],"images":{"c0":["","redis:6"]}}'],
  ['fitout.dev/fitted', '{"images":{"c0":[" x ","registry.example/web:1"]},"proxyVariables":{"c0":{"OTHER":null}}}'],
  ['fitout.dev/ca-bundle', 'abc'],
  ['fitout.dev/policy', 'other'],
  ['fitout.dev/rollout-revision', 'a=b,,c'],
  ['large', 'x'.repeat(262_000)],
  ['large', 'x'.repeat(260_000)],
];
const RESTRICTED = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
};

export function randomPod(seed, isRestricted) {
  let drawn = 0;
  const below = (count) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % count;
  const pick = (items) => items[below(items.length)];
  const sometimes = (oneIn, value) => (below(oneIn) === 0 ? value : undefined);
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, index) => make(index));
  const unique = (items, key) => [...new Map(items.map((item) => [item[key], item])).values()];

  const isForWindows = below(15) === 0;
  const source = () =>
    pick([
      { emptyDir: {} },
      { configMap: { name: 'own' } },
      { secret: { secretName: 'own' } },
      { persistentVolumeClaim: { claimName: 'own' } },
    ]);
  const volumes = unique(
    some(3, () => ({ name: pick(VOLUMES), ...source() })),
    'name',
  );
  const variable = () => ({
    name: pick(VARIABLES),
    ...pick([
      { value: pick(VALUES) },
      { value: pick(VALUES) },
      { valueFrom: { secretKeyRef: { name: 'own', key: 'a' } } },
      { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      {},
    ]),
  });
  const container = (name) => {
    const claim = sometimes(
      3,
      volumes.find((it) => it.persistentVolumeClaim),
    );
    const mountable = volumes.filter((it) => it !== claim);
    const mounts =
      mountable.length > 0
        ? some(3, () => ({ name: pick(mountable).name, mountPath: pick(PATHS), readOnly: sometimes(2, true) }))
        : [];
    return {
      name,
      image: pick(IMAGES),
      imagePullPolicy: sometimes(8, 'Never'),
      env: some(4, variable),
      envFrom: sometimes(4, [pick([{ configMapRef: { name: 'own' } }, { secretRef: { name: 'own' }, prefix: 'NO_' }])]),
      volumeMounts: unique(mounts, 'mountPath'),
      volumeDevices: claim && [{ name: claim.name, devicePath: pick(PATHS) }],
      securityContext:
        isRestricted && !isForWindows ? RESTRICTED : sometimes(isRestricted ? 1 : 4, { runAsNonRoot: true }),
    };
  };
  const crowd = () =>
    Array.from({ length: pick([300, 1200]) }, (_, index) => ({
      name: `m${index}`,
      image: IMAGES[0],
      securityContext: RESTRICTED,
    }));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: 'web',
      labels: sometimes(2, { team: 'a' }),
      annotations: Object.fromEntries(some(1, () => pick(ANNOTATIONS))),
    },
    spec: {
      containers: [
        container('c0'),
        ...some(2, (index) => container(`c${index + 1}`)),
        ...(below(60) === 0 ? crowd() : []),
      ],
      initContainers: some(2, (index) => ({ ...container(`i${index}`), restartPolicy: sometimes(3, 'Always') })),
      volumes,
      serviceAccountName: sometimes(4, 'locked'),
      imagePullSecrets: sometimes(3, [{ name: pick(['own', 'login']) }]),
      automountServiceAccountToken: sometimes(4, false),
      os: isForWindows ? { name: 'windows' } : undefined,
    },
  };
}
