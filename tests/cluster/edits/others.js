// Kinds with no pods, in the form of `WORKLOADS`. A body may be a function of the object's name.

const _ = undefined;
const RBAC = 'rbac.authorization.k8s.io';
const base64 = (text) => Buffer.from(text).toString('base64');
const IMMUTABLE = ['immutable', _, false, true];

const SERVICE = [
  ['spec.type', _, 'ClusterIP', 'NodePort', 'LoadBalancer'],
  ['spec.clusterIP', _, '', 'None'],
  ['spec.ports.0.port', 80, 81],
  ['spec.ports.0.targetPort', _, 0, 80, 81, 'http'],
  ['spec.ports.0.protocol', _, 'TCP', 'UDP'],
  ['spec.ports.0.name', _, '', 'a'],
  ['spec.selector', { app: 'a' }, { app: 'b' }],
  ['spec.sessionAffinity', _, 'None', 'ClientIP'],
  ['spec.internalTrafficPolicy', _, 'Cluster', 'Local'],
  ['spec.ipFamilyPolicy', _, 'SingleStack', 'PreferDualStack'],
  ['spec.ipFamilies', _, [], ['IPv4']],
  ['spec.publishNotReadyAddresses', _, false, true],
];
const service = (more) => ({ spec: { selector: { app: 'a' }, ports: [{ port: 80 }], ...more } });
const onNodes = (key) => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: ['a'] }] }] },
});
const BINDING = [
  ['roleRef.name', 'a', 'b'],
  ['roleRef.apiGroup', _, '', RBAC],
  ['subjects', _, [], ...[_, RBAC].map((apiGroup) => [{ kind: 'User', name: 'a', apiGroup }])],
  ['subjects', ...[_, ''].map((apiGroup) => [{ kind: 'ServiceAccount', name: 'a', namespace: 'a', apiGroup }])],
];
const webhook = {
  name: 'a.b.example',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  clientConfig: { service: { namespace: 'a', name: 'a' } },
  rules: [{ apiGroups: ['none.example'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['as'] }],
};
const WEBHOOK = [
  ['webhooks.0.failurePolicy', _, 'Fail', 'Ignore'],
  ['webhooks.0.timeoutSeconds', _, 10, 5],
  ['webhooks.0.namespaceSelector', _, {}, { matchLabels: {} }, { matchLabels: { a: 'b' } }],
  ['webhooks.0.clientConfig.service.port', _, 443, 8443],
  ['webhooks.0.clientConfig.service.path', _, '', '/a'],
  ['webhooks.0.clientConfig.caBundle', _, '', base64('a')],
  ['webhooks.0.rules.0.scope', _, '*', 'Cluster'],
];
const version = (name, storage = true) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: { type: 'object' } },
});
const cpu = (target) => [{ type: 'Resource', resource: { name: 'cpu', target } }];

export const NAMESPACED = [
  ['v1 services Service', service(), SERVICE, SERVICE],
  [
    'v1 services Service',
    service({ type: 'LoadBalancer' }),
    [
      ['spec.loadBalancerClass', _, 'a.example/a', 'a.example/b'],
      ['spec.externalTrafficPolicy', _, 'Cluster', 'Local'],
      ['spec.allocateLoadBalancerNodePorts', _, true, false],
    ],
  ],
  [
    'v1 configmaps ConfigMap',
    {},
    [
      IMMUTABLE,
      ['data', _, null, {}, { a: '' }, { a: null }, { a: 'b' }],
      ['binaryData', _, {}, { b: base64('abcd') }, { b: `${base64('abc')}\n${base64('d')}` }, { b: base64('e') }],
    ],
  ],
  [
    'v1 secrets Secret',
    {},
    [
      IMMUTABLE,
      ['type', _, '', 'Opaque', 'a.example/b'],
      ['data', _, {}, { a: base64('é') }, { a: base64('b') }, { b: '' }],
      ['stringData', _, null, {}, { a: 'é' }, { a: 'b' }, { b: '' }],
    ],
  ],
  [
    'v1 persistentvolumeclaims PersistentVolumeClaim',
    {
      spec: {
        storageClassName: 'expandable',
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
      },
    },
    [
      ['spec.resources.requests.storage', '1Gi', '1024Mi', 1073741824, '2Gi', '1G'],
      ['spec.accessModes', ['ReadWriteOnce'], ['ReadWriteMany']],
      ['spec.volumeMode', _, 'Filesystem', 'Block'],
      ['spec.volumeName', _, '', 'a', 'b'],
      ['spec.dataSource', _, { kind: 'PersistentVolumeClaim', name: 'a' }],
    ],
    [['spec.storageClassName', _, '', 'a', 'expandable']],
  ],
  [
    'v1 resourcequotas ResourceQuota',
    { spec: { hard: { pods: '1M' } } },
    [
      ['spec.hard.pods', '1M', '1000k', '2M'],
      ['spec.scopes', _, [], ['Terminating'], ['Terminating', 'BestEffort'], ['BestEffort', 'Terminating']],
    ],
  ],
  [
    'v1 limitranges LimitRange',
    { spec: { limits: [{ type: 'Container', max: { cpu: 2 } }] } },
    [
      ['spec.limits.0.default', _, {}, { cpu: '2000m' }, { cpu: 1 }],
      ['spec.limits.0.defaultRequest', _, { cpu: 2 }, { cpu: 1 }],
    ],
  ],
  [
    'v1 serviceaccounts ServiceAccount',
    {},
    [
      ['automountServiceAccountToken', _, false],
      ['imagePullSecrets', _, [], [{ name: 'a' }]],
    ],
  ],
  [
    `${RBAC}/v1 roles Role`,
    {},
    [
      [
        'rules',
        _,
        [],
        ...[_, [], ['']].map((resourceNames) => [
          { apiGroups: [''], resources: ['pods'], verbs: ['get'], resourceNames },
        ]),
      ],
    ],
  ],
  [
    `${RBAC}/v1 rolebindings RoleBinding`,
    { roleRef: { kind: 'Role', name: 'a' } },
    [...BINDING, ['roleRef.kind', 'Role', 'ClusterRole']],
  ],
  [
    'networking.k8s.io/v1 networkpolicies NetworkPolicy',
    { spec: {} },
    [
      ['spec.podSelector', _, {}, { matchLabels: {} }, { matchLabels: { a: 'b' } }],
      ['spec.policyTypes', _, ['Ingress'], ['Ingress', 'Egress']],
      ['spec.egress', _, [], [{}], ...[_, 'TCP'].map((protocol) => [{ ports: [{ port: 80, protocol }] }])],
      [
        'spec.ingress',
        _,
        [{}],
        [{ from: [] }],
        [{ from: [{ podSelector: {} }] }],
        [{ from: [{ podSelector: {}, namespaceSelector: {} }] }],
      ],
    ],
  ],
  [
    'networking.k8s.io/v1 ingresses Ingress',
    { spec: { defaultBackend: { service: { name: 'a', port: { name: 'a' } } } } },
    [
      ['spec.tls', _, [], [{}], [{ secretName: '' }]],
      ['spec.defaultBackend.service.port', { name: 'a' }, { name: 'a', number: 0 }, { number: 80 }],
    ],
  ],
  [
    'policy/v1 poddisruptionbudgets PodDisruptionBudget',
    { spec: {} },
    [
      ['spec.selector', _, {}, { matchLabels: {} }],
      ['spec.minAvailable', _, 0, '0%'],
    ],
  ],
  [
    'autoscaling/v2 horizontalpodautoscalers HorizontalPodAutoscaler',
    { spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' } } },
    [
      ['spec.minReplicas', _, 1, 2],
      [
        'spec.metrics',
        _,
        ...[80, 50].map((averageUtilization) => cpu({ type: 'Utilization', averageUtilization })),
        ...['1', '1000m'].map((averageValue) => cpu({ type: 'AverageValue', averageValue })),
      ],
      ['spec.behavior', _, {}, { scaleUp: { selectPolicy: 'Max' } }, { scaleDown: { stabilizationWindowSeconds: 0 } }],
    ],
  ],
  [
    'discovery.k8s.io/v1 endpointslices EndpointSlice',
    { addressType: 'IPv4' },
    [
      ['addressType', 'IPv4', 'IPv6'],
      ['ports', _, [{ port: 80 }], [{ port: 80, name: '', protocol: 'TCP' }]],
    ],
  ],
  [
    'resource.k8s.io/v1 resourceclaimtemplates ResourceClaimTemplate',
    { spec: { spec: { devices: { requests: [{ name: 'a', exactly: { deviceClassName: 'a' } }] } } } },
    [['spec.spec.devices.requests.0.exactly.count', _, 1, 2]],
  ],
];

export const CLUSTER_SCOPED = [
  ['v1 namespaces Namespace', {}, [['spec', _, {}, { finalizers: ['kubernetes'] }]]],
  [
    'v1 persistentvolumes PersistentVolume',
    {
      spec: {
        capacity: { storage: '1Gi' },
        accessModes: ['ReadWriteOnce'],
        csi: { driver: 'a.example', volumeHandle: 'a' },
      },
    },
    [
      ['spec.capacity.storage', '1Gi', '1024Mi', '2Gi'],
      ['spec.persistentVolumeReclaimPolicy', _, 'Retain', 'Delete'],
      ['spec.storageClassName', _, '', 'a'],
      ['spec.volumeMode', _, 'Filesystem', 'Block'],
      ['spec.volumeAttributesClassName', _, 'a', 'b'],
      ['spec.csi.readOnly', _, false, true],
      ['spec.csi.volumeAttributes', _, {}, { a: 'b' }],
      ['spec.csi.controllerExpandSecretRef', _, ...['a', 'b'].map((name) => ({ namespace: 'a', name }))],
      ['spec.nodeAffinity', _, ...['beta.kubernetes.io/os', 'kubernetes.io/os', 'a'].map(onNodes)],
    ],
  ],
  [`${RBAC}/v1 clusterrolebindings ClusterRoleBinding`, { roleRef: { kind: 'ClusterRole', name: 'a' } }, BINDING],
  [
    'storage.k8s.io/v1 storageclasses StorageClass',
    { provisioner: 'a' },
    [
      ['provisioner', 'a', 'b'],
      ['parameters', _, {}, { a: 'b' }, { a: 'c' }],
      ['reclaimPolicy', _, 'Delete', 'Retain'],
      ['volumeBindingMode', _, 'Immediate', 'WaitForFirstConsumer'],
      ['allowVolumeExpansion', _, false, true],
    ],
  ],
  [
    'storage.k8s.io/v1 csidrivers CSIDriver',
    { spec: {} },
    [
      ['spec.attachRequired', _, true, false],
      ['spec.podInfoOnMount', _, false, true],
      ['spec.fsGroupPolicy', _, 'ReadWriteOnceWithFSType', 'File'],
      ['spec.volumeLifecycleModes', _, ['Persistent'], ['Ephemeral']],
    ],
  ],
  [
    'storage.k8s.io/v1 volumeattributesclasses VolumeAttributesClass',
    { driverName: 'a', parameters: { a: 'b' } },
    [
      ['driverName', 'a', 'b'],
      ['parameters.a', 'b', 'c'],
    ],
  ],
  [
    'scheduling.k8s.io/v1 priorityclasses PriorityClass',
    {},
    [
      ['value', _, 0, 1],
      ['globalDefault', _, false],
      ['description', _, '', 'a'],
      ['preemptionPolicy', _, 'PreemptLowerPriority', 'Never'],
    ],
  ],
  [
    'node.k8s.io/v1 runtimeclasses RuntimeClass',
    { handler: 'a' },
    [
      ['handler', 'a', 'b'],
      ['overhead.podFixed.cpu', 1, '1000m', 2],
    ],
  ],
  [
    'networking.k8s.io/v1 ingressclasses IngressClass',
    { spec: { controller: 'a.example/a' } },
    [
      ['spec.controller', 'a.example/a', 'a.example/b'],
      ['spec.parameters', _, ...[_, 'Cluster'].map((scope) => ({ kind: 'A', name: 'a', scope }))],
    ],
  ],
  [
    'admissionregistration.k8s.io/v1 mutatingwebhookconfigurations MutatingWebhookConfiguration',
    { webhooks: [webhook] },
    WEBHOOK,
  ],
  [
    'admissionregistration.k8s.io/v1 validatingwebhookconfigurations ValidatingWebhookConfiguration',
    { webhooks: [webhook] },
    WEBHOOK,
  ],
  [
    'apiextensions.k8s.io/v1 customresourcedefinitions CustomResourceDefinition',
    (name) => ({
      metadata: { name: `as.${name}.example` },
      spec: {
        group: `${name}.example`,
        scope: 'Cluster',
        names: { kind: 'A', plural: 'as' },
        versions: [version('v1')],
      },
    }),
    [
      ['spec.scope', 'Cluster', 'Namespaced'],
      ['spec.names.kind', 'A', 'B'],
      ['spec.preserveUnknownFields', _, false],
      ['spec.versions', [version('v1')], [version('v2')], [version('v1', false), version('v2')]],
    ],
  ],
];
