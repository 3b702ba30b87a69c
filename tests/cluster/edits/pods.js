// Workloads, and the values that an edit may give to each of their fields. `undefined` leaves the field out.

const _ = undefined;
const DIGEST = `sha256:${'9f'.repeat(32)}`;
const probe = (more, http) => ({ httpGet: { port: 80, ...http }, ...more });
const from = (valueFrom) => [{ name: 'A', valueFrom }];
const volume = (source) => [{ name: 'v', ...source }];
const token = (more) => volume({ projected: { sources: [{ serviceAccountToken: { path: 't', ...more } }] } });
const zone = (key) => ({ key, operator: 'In', values: ['a'] });
const onNodes = (...keys) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: keys.map(zone) }] },
  },
});
const apart = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] } };
const tolerate = (key, more) => ({ key, operator: 'Exists', effect: 'NoExecute', ...more });

const under = (prefix, fields) => fields.map(([path, ...values]) => [prefix + path, ...values]);

const CONTAINER = [
  ['image', 'app:1', 'app:2', 'app', 'app:latest', `app@${DIGEST}`, `app:latest@${DIGEST}`, 'host:5000/app'],
  ['imagePullPolicy', _, '', 'Always', 'IfNotPresent'],
  ['args', _, null, [], ['a'], [''], ['a', 'b']],
  ['env', _, null, [], [{ name: 'A' }], [{ name: 'A', value: '' }], [{ name: 'A', value: '0' }]],
  ['env', ...[_, 'v1'].map((apiVersion) => from({ fieldRef: { apiVersion, fieldPath: 'metadata.name' } }))],
  ['env', ...[_, '0', '1', 1].map((divisor) => from({ resourceFieldRef: { resource: 'limits.cpu', divisor } }))],
  ['env', ...[_, false, true].map((optional) => from({ secretKeyRef: { name: 's', key: 'k', optional } }))],
  ['resources', _, null, {}, { limits: {} }, { limits: { cpu: 1 } }, { limits: { cpu: 1 }, requests: { cpu: '1' } }],
  ['resources.requests.cpu', _, 0, 0.5, '500m', '0.5', '0.4999', '5e-1', '1', '1000m'],
  ['resources.limits.memory', _, '1Gi', '1024Mi', '1G', '1000M', '1.5Gi', '1536Mi', 1073741824],
  ['ports', _, ...[{}, { protocol: 'TCP' }, { protocol: 'UDP' }].map((more) => [{ containerPort: 80, ...more }])],
  ['ports', ...[_, 0, 80].map((hostPort) => [{ containerPort: 80, hostPort }])],
  ['readinessProbe', _, probe(), probe({ periodSeconds: 10, timeoutSeconds: 0 }), probe({ periodSeconds: 5 })],
  [
    'livenessProbe',
    probe(),
    probe({ initialDelaySeconds: 0 }, { path: '/', scheme: 'HTTP' }),
    probe({}, { path: '/a' }),
  ],
  ['startupProbe', ...[_, '', 'a'].map((service) => ({ grpc: { port: 80, service } }))],
  ['lifecycle', _, {}, { preStop: probe() }, { preStop: probe({}, { scheme: 'HTTP' }) }],
  ['securityContext', _, null, {}, { privileged: false }, { runAsUser: 0 }, { capabilities: { add: [] } }],
  ['terminationMessagePolicy', _, 'File', 'FallbackToLogsOnError'],
  ['tty', _, false, true],
  ['workingDir', _, '', '/a'],
];

const POD_SPEC = [
  ...under('containers.0.', CONTAINER),
  ['initContainers', _, [], ...['init:1', 'init:2'].map((image) => [{ name: 'i', image }])],
  ['hostNetwork', _, false, true],
  ['dnsPolicy', _, 'ClusterFirst', 'Default'],
  ['dnsConfig', _, {}, ...[_, ''].map((value) => ({ options: [{ name: 'a', value }] }))],
  ['enableServiceLinks', _, true, false],
  ['automountServiceAccountToken', _, null, false],
  ['terminationGracePeriodSeconds', _, 0, 30],
  ['securityContext', _, null, {}, { supplementalGroups: [] }, { fsGroup: 0 }],
  ['serviceAccountName', _, '', 'default', 'one'],
  ['serviceAccount', _, 'one', 'two'],
  ['nodeSelector', _, null, {}, { a: 'b' }, { a: '' }, { a: 'b', c: 'd' }],
  ['affinity', _, {}, onNodes('a'), onNodes('a', 'b'), apart],
  ['tolerations', _, [], [tolerate('a')], [tolerate('a', { value: '' })], [tolerate('a', { tolerationSeconds: 0 })]],
  ['tolerations', [tolerate('a')], [tolerate('b')], [tolerate('b'), tolerate('a')]],
  ['schedulingGates', _, [], [{ name: 'a' }], [{ name: 'a' }, { name: 'b' }]],
  ['imagePullSecrets', _, [], [{ name: 'a' }]],
  ['volumes', ...[_, 420, 0o600].map((defaultMode) => volume({ configMap: { name: 'c', defaultMode } }))],
  ['volumes', ...[_, '', 'Directory'].map((type) => volume({ hostPath: { path: '/a', type } }))],
  [
    'volumes',
    ...[{}, { medium: '' }, { sizeLimit: '1Gi' }, { sizeLimit: '1024Mi' }].map((emptyDir) => volume({ emptyDir })),
  ],
  ['volumes', ...[_, false, true].map((readOnly) => volume({ persistentVolumeClaim: { claimName: 'c', readOnly } }))],
  ['volumes', ...[_, false].map((readOnly) => volume({ csi: { driver: 'a.example', readOnly } }))],
  ['volumes', _, [], token(), token({ expirationSeconds: 3600 }), token({ expirationSeconds: 600 })],
];

export const METADATA = [
  ['metadata.labels', _, null, {}, { a: 'b' }, { a: '' }],
  ['metadata.annotations', _, null, {}, { a: 'b' }, { a: '' }],
  ['metadata.creationTimestamp', _, null],
];

const TEMPLATE = [...METADATA.slice(1), ['metadata.labels.b', _, '', 'c'], ...under('spec.', POD_SPEC)];
const inSpec = under('spec.template.', TEMPLATE);

const template = (spec) => ({
  metadata: { labels: { app: 'a', tier: 'b' } },
  spec: { containers: [{ name: 'c', image: 'app:1' }], ...spec },
});
const workload = { spec: { selector: { matchLabels: { app: 'a' } }, template: template() } };
const job = (more) => ({ spec: { template: template({ restartPolicy: 'Never' }), ...more } });
const pod = (more) => ({ spec: template(more).spec });

const SHARED = [
  [
    'spec.selector',
    ...[{ app: 'a' }, { tier: 'b' }].flatMap((matchLabels) =>
      [_, []].map((matchExpressions) => ({ matchLabels, matchExpressions })),
    ),
  ],
  ['spec.minReadySeconds', _, 0, 5],
];
const REPLICAS = ['spec.replicas', _, 1, 0, 2];
const HISTORY = ['spec.revisionHistoryLimit', _, 10, 0];
const rolling = (...settings) => settings.map((rollingUpdate) => ({ type: 'RollingUpdate', rollingUpdate }));
const claims = (storage, more, spec) => [
  {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...spec },
    ...more,
  },
];
const ignoreDisruption = (status) => ({
  rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status }] }],
});

const JOB = under('spec.', [
  ['completions', _, 1, 2],
  ['parallelism', _, 1, 2],
  ['completionMode', _, 'NonIndexed', 'Indexed'],
  ['backoffLimit', _, 6, 0],
  ['suspend', _, false, true],
  ['ttlSecondsAfterFinished', _, 0],
  ['managedBy', _, 'a.example/b'],
  ['podFailurePolicy', _, ignoreDisruption(), ignoreDisruption('True')],
]);
const SCHEDULING = /nodeSelector|affinity|tolerations|schedulingGates|metadata/;
const POD = [
  ['spec.activeDeadlineSeconds', _, 10, 20],
  ['metadata.annotations', _, { 'container.apparmor.security.beta.kubernetes.io/c': 'runtime/default' }],
  ...under('spec.', POD_SPEC).filter(([path]) => SCHEDULING.test(path) || /image$|initContainers/.test(path)),
];

/** Each has its API version and resource, its kind, a valid body, and one or more groups of fields. */
export const WORKLOADS = [
  [
    'apps/v1 deployments Deployment',
    workload,
    inSpec,
    inSpec,
    [
      ...SHARED,
      REPLICAS,
      HISTORY,
      [
        'spec.strategy',
        _,
        {},
        ...rolling(_, { maxSurge: '25%' }, { maxSurge: 1 }),
        { type: 'Recreate' },
        { type: 'Recreate', rollingUpdate: null },
      ],
      ['spec.progressDeadlineSeconds', _, 600, 60],
    ],
  ],
  [
    'apps/v1 statefulsets StatefulSet',
    workload,
    inSpec,
    [
      ...SHARED,
      REPLICAS,
      HISTORY,
      ['spec.serviceName', _, '', 'a'],
      ['spec.podManagementPolicy', _, 'OrderedReady', 'Parallel'],
      [
        'spec.updateStrategy',
        _,
        {},
        ...rolling(_, {}, { partition: 0 }),
        { type: 'OnDelete' },
        { type: 'OnDelete', rollingUpdate: null },
      ],
      ['spec.persistentVolumeClaimRetentionPolicy', _, { whenScaled: 'Retain' }, { whenScaled: 'Delete' }],
      ['spec.ordinals', _, {}, { start: 0 }, { start: 1 }],
      ['spec.volumeClaimTemplates', _, [], ...['1Gi', '1024Mi', 1073741824, '2Gi'].map((size) => claims(size))],
      [
        'spec.volumeClaimTemplates',
        claims('1Gi'),
        claims('1Gi', { apiVersion: 'v1', kind: 'PersistentVolumeClaim', status: {} }),
        claims('1Gi', {}, { volumeMode: 'Filesystem' }),
        claims('1Gi', {}, { storageClassName: '' }),
      ],
    ],
  ],
  [
    'apps/v1 daemonsets DaemonSet',
    workload,
    inSpec,
    [
      ...SHARED,
      HISTORY,
      [
        'spec.updateStrategy',
        _,
        ...rolling(_, { maxSurge: 0, maxUnavailable: 1 }, { maxUnavailable: 2 }),
        { type: 'OnDelete' },
      ],
    ],
  ],
  ['apps/v1 replicasets ReplicaSet', workload, inSpec, [...SHARED, REPLICAS]],
  [
    'v1 replicationcontrollers ReplicationController',
    { spec: { template: template() } },
    [
      REPLICAS,
      ['spec.selector', _, {}, { app: 'a' }, { app: 'a', tier: 'b' }],
      ['metadata.labels', _, { app: 'a' }, { other: 'c' }],
    ],
  ],
  ['batch/v1 jobs Job', job(), inSpec, JOB, JOB],
  ['batch/v1 jobs Job', job({ suspend: true }), inSpec, inSpec.filter(([path]) => SCHEDULING.test(path))],
  [
    'batch/v1 jobs Job',
    job({ completionMode: 'Indexed', completions: 2 }),
    [
      // The server panics at a `successPolicy` with no `completions`.
      ['spec.completions', 1, 2],
      ['spec.parallelism', _, 1, 2],
      ['spec.backoffLimitPerIndex', _, 0, 1],
      ['spec.successPolicy', _, { rules: [{ succeededCount: 1 }] }],
    ],
  ],
  [
    'batch/v1 cronjobs CronJob',
    { spec: { schedule: '@daily', jobTemplate: job() } },
    under('spec.jobTemplate.', inSpec),
    [
      ...under('spec.jobTemplate.', JOB),
      ['spec.suspend', _, false, true],
      ['spec.concurrencyPolicy', _, 'Allow', 'Forbid'],
      ['spec.failedJobsHistoryLimit', _, 1, 0],
    ],
  ],
  ['v1 pods Pod', pod(), under('spec.', POD_SPEC), POD],
  ['v1 pods Pod', pod({ hostNetwork: true, schedulingGates: [{ name: 'a' }] }), under('spec.', POD_SPEC), POD],
];
