# Serves LlamaStackDistribution in place of the Llama Stack operator, with that operator's names and defaults.
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: llama-stack-operator
spec:
  # The operator ships in OpenShift AI, and a hot-fix such as `starter-2.25` is for a release of that.
  versionFrom: {clusterServiceVersion: rhods-operator}
  version: "2.25.3"  # Where that is not installed. Raise it whenever the images below change.
  configMap: llama-stack-operator-config
  watchLabel: llamastack.io/watch
  allowedNamespaces: ["*"]
  images:
    starter: docker.io/llamastack/distribution-starter:latest
    remote-vllm: docker.io/llamastack/distribution-remote-vllm:latest
    meta-reference-gpu: docker.io/llamastack/distribution-meta-reference-gpu:latest
    postgres-demo: docker.io/llamastack/distribution-postgres-demo:latest
  trust:
    sources: [{configMap: odh-trusted-ca-bundle, optional: true}]
    privateOnly: true
    clients: [openssl]
    volume: ca-bundle
    labels:
      app.kubernetes.io/component: ca-bundle
      app.kubernetes.io/instance: ${fitout.name}
      app.kubernetes.io/managed-by: llama-stack-operator
      llamastack.io/watch: "true"

  parameters:
    replicas: {default: 1, minimum: 0}
    workers: {type: integer, minimum: 1}
    containerName: {default: llama-stack}
    port: {default: 0, minimum: 0, maximum: 65535, description: 0 means 8321.}
    env: {default: []}
    command: {default: []}
    args: {default: []}
    resources: {default: {}}
    storage: {type: object}
    userConfig: {type: string}
    serviceAccountName: {type: string, supplies: [serviceAccountName]}
    terminationGracePeriodSeconds: {type: integer}
    volumes: {default: []}
    volumeMounts: {default: []}
    topologySpreadConstraints: {default: []}
    podDisruptionBudget:
      properties:
        minAvailable: {type: [integer, string]}
        maxUnavailable: {type: [integer, string]}
    autoscaling: {type: object}
    network: {type: object}

  values:
    - name: labels
      expression: >
        {'app.kubernetes.io/managed-by': 'llama-stack-operator', 'app.kubernetes.io/part-of': 'llama-stack',
         'llamastack.io/watch': 'true'}
    - name: selector
      expression: "{'app': 'llama-stack', 'app.kubernetes.io/instance': name}"
    - name: port
      expression: "parameters.port == 0 ? 8321 : parameters.port"
    - name: workers
      expression: string(parameters.?workers.orValue(1))
    - name: account
      expression: parameters.?serviceAccountName.orValue(name + '-sa')

    # The container. A variable of the resource's own replaces one of these.
    - name: home
      expression: "parameters.?storage.?mountPath.orValue('') == '' ? '/.llama' : parameters.storage.mountPath"
    - name: env
      expression: >
        [{'name': 'HF_HOME', 'value': values.home},
         {'name': 'SSL_CERT_FILE', 'value': '/etc/ssl/certs/ca-bundle/ca-bundle.crt'},
         {'name': 'LLS_WORKERS', 'value': values.workers},
         {'name': 'LLS_PORT', 'value': string(values.port)},
         {'name': 'LLAMA_STACK_CONFIG', 'value': '/etc/llama-stack/config.yaml'}]
        .filter(standard, !parameters.env.exists(own, own.name == standard.name)) + parameters.env
    - name: command
      expression: >
        size(parameters.command) > 0 ? parameters.command
        : has(parameters.userConfig) ? ['/bin/sh', '-c', 'exec llama stack run "$LLAMA_STACK_CONFIG" --port "$LLS_PORT"']
        : null
    - name: args
      expression: "size(parameters.args) > 0 ? parameters.args : null"

    # A CPU for each worker, and 1Gi. With `workers` set, the limits default to the requests.
    - name: cpu
      expression: >
        string(parameters.resources.?requests.?cpu.orValue(0)) == '0' ? values.workers : parameters.resources.requests.cpu
    - name: memory
      expression: >
        string(parameters.resources.?requests.?memory.orValue(0)) == '0' ? '1Gi' : parameters.resources.requests.memory
    - name: requests
      expression: "parameters.resources.?requests.orValue({}).merge({'cpu': values.cpu, 'memory': values.memory})"
    - name: limits
      expression: >
        has(parameters.workers)
        ? {'cpu': values.cpu, 'memory': values.memory}.merge(parameters.resources.?limits.orValue({}))
        : parameters.resources.?limits.orValue(null)
    - name: claims
      expression: parameters.resources.?claims.orValue(null)

    # Storage, and the resource's own configuration.
    - name: strategy
      expression: "has(parameters.storage) ? {'type': 'Recreate'} : null"
    - name: storageVolume
      expression: >
        has(parameters.storage) ? {'name': 'lls-storage', 'persistentVolumeClaim': {'claimName': name + '-pvc'}}
        : {'name': 'lls-storage', 'emptyDir': {}}
    - name: storageSize
      expression: parameters.?storage.?size.orValue('10Gi')
    - name: configVolume
      expression: "has(parameters.userConfig) ? {'name': 'user-config', 'configMap': {'name': parameters.userConfig}} : null"
    - name: configMount
      expression: "has(parameters.userConfig) ? {'name': 'user-config', 'mountPath': '/etc/llama-stack/', 'readOnly': true} : null"

    # Several replicas keep apart.
    - name: siblings
      expression: "{'matchLabels': {'app.kubernetes.io/instance': name}}"
    - name: spread
      expression: >
        size(parameters.topologySpreadConstraints) > 0 ? parameters.topologySpreadConstraints
        : parameters.replicas <= 1 ? null
        : ['topology.kubernetes.io/region', 'topology.kubernetes.io/zone', 'kubernetes.io/hostname'].map(key,
            {'maxSkew': 1, 'topologyKey': key, 'whenUnsatisfiable': 'ScheduleAnyway', 'labelSelector': values.siblings})
    - name: affinity
      expression: >
        parameters.replicas <= 1 ? null
        : {'podAntiAffinity': {'preferredDuringSchedulingIgnoredDuringExecution': [
            {'weight': 100, 'podAffinityTerm': {'labelSelector': values.siblings, 'topologyKey': 'kubernetes.io/hostname'}}]}}
    - name: scalingLabels
      expression: "values.labels.merge({'app': 'llama-stack', 'app.kubernetes.io/instance': ''})"
    - name: budget
      expression: >
        parameters.?podDisruptionBudget.orValue({'maxUnavailable': 1}).merge({'selector': {'matchLabels': values.selector}})

    # The autoscaler never goes below `replicas`, and aims at 80% of the CPU unless it is given a target.
    - name: minReplicas
      expression: >
        parameters.?autoscaling.?minReplicas.orValue(1) > parameters.replicas ? parameters.?autoscaling.?minReplicas.orValue(1)
        : parameters.replicas
    - name: maxReplicas
      expression: parameters.?autoscaling.?maxReplicas.orValue(0)
    - name: fixedReplicas
      expression: "values.maxReplicas > 0 ? null : parameters.replicas"
    - name: targets
      expression: >
        {?'cpu': parameters.?autoscaling.?targetCPUUtilizationPercentage,
         ?'memory': parameters.?autoscaling.?targetMemoryUtilizationPercentage}
    - name: metrics
      expression: >
        (size(values.targets) > 0 ? values.targets : {'cpu': 80}).map(resource, {'type': 'Resource', 'resource':
          {'name': resource, 'target': {'type': 'Utilization', 'averageUtilization': values.targets[?resource].orValue(80)}}})

    # Who may call: everyone, or else its own namespace, the operator's, those listed, and OpenShift's routers.
    - name: callers
      expression: parameters.?network.?allowedFrom.?namespaces.orValue([])
    - name: peers
      expression: >
        '*' in values.callers ? [{'namespaceSelector': {}}]
        : [{'podSelector': {}}]
          + (['llama-stack-k8s-operator-system'] + values.callers).map(caller,
              {'namespaceSelector': {'matchLabels': {'kubernetes.io/metadata.name': caller}}})
          + parameters.?network.?allowedFrom.?labels.orValue([]).map(key,
              {'namespaceSelector': {'matchExpressions': [{'key': key, 'operator': 'Exists'}]}})
          + (has(parameters.network) ? [{'namespaceSelector': {'matchLabels': {'network.openshift.io/policy-group': 'ingress'}}}] : [])

  components:
    - name: server
      manifests: [manifests/server.yaml]
      containers:
        llama-stack: {name: starter, choices: [remote-vllm, meta-reference-gpu, postgres-demo], pinnable: true}
    - name: service
      manifests: [manifests/service.yaml]
      when: {expression: parameters.port != 0 || size(parameters.env) > 0}
    - name: storage
      manifests: [manifests/claim.yaml]
      when: {expression: has(parameters.storage)}
    - name: budget
      manifests: [manifests/budget.yaml]
      when: {expression: has(parameters.podDisruptionBudget) || parameters.replicas > 1}
    - name: autoscaler
      manifests: [manifests/autoscaler.yaml]
      when: {expression: values.maxReplicas > 0}
    - name: network-policy
      manifests: [manifests/network-policy.yaml]
      when: {featureFlags: [enableNetworkPolicy]}
    - name: ingress
      manifests: [manifests/ingress.yaml]
      when: {expression: "parameters.?network.?exposeRoute.orValue(false)"}

  accepts:
    - group: llamastack.io
      kind: LlamaStackDistribution
      reconcile: true
      fields:
        containers.llama-stack.name: [spec.server.distribution.name]
        containers.llama-stack.image: [spec.server.distribution.image]
        parameters.replicas: [spec.replicas]
        parameters.network: [spec.network]
        parameters.workers: [spec.server.workers]
        parameters.storage: [spec.server.storage]
        parameters.autoscaling: [spec.server.autoscaling]
        parameters.podDisruptionBudget: [spec.server.podDisruptionBudget]
        parameters.topologySpreadConstraints: [spec.server.topologySpreadConstraints]
        parameters.userConfig: [spec.server.userConfig.configMapName]
        parameters.containerName: [spec.server.containerSpec.name]
        parameters.port: [spec.server.containerSpec.port]
        parameters.env: [spec.server.containerSpec.env]
        parameters.command: [spec.server.containerSpec.command]
        parameters.args: [spec.server.containerSpec.args]
        parameters.resources: [spec.server.containerSpec.resources]
        parameters.serviceAccountName: [spec.server.podOverrides.serviceAccountName]
        parameters.terminationGracePeriodSeconds: [spec.server.podOverrides.terminationGracePeriodSeconds]
        parameters.volumes: [spec.server.podOverrides.volumes]
        parameters.volumeMounts: [spec.server.podOverrides.volumeMounts]
        trust.sources[0].configMap: [spec.server.tlsConfig.caBundle.configMapName]
        trust.sources[0].namespace: [spec.server.tlsConfig.caBundle.configMapNamespace]
        trust.sources[0].keys: [spec.server.tlsConfig.caBundle.configMapKeys]
      status:
        phase: >
          stalled ? 'Failed'
          : !objects.?Deployment[?name].hasValue() ? 'Pending'
          : parameters.replicas > 0 && objects.Deployment[name].?status.?readyReplicas.orValue(0) == parameters.replicas ? 'Ready'
          : 'Initializing'
        availableReplicas: objects.?Deployment[?name].?status.?readyReplicas.orValue(null)
        serviceURL: >
          has(objects.Service)
          ? 'http://' + name + '-service.' + namespace + '.svc.cluster.local:'
            + string(objects.Service[name + '-service'].spec.ports[0].port)
          : null
        routeURL: >
          has(objects.Ingress) && has(objects.Service)
          ? objects.Ingress[name + '-ingress'].?status.?loadBalancer.?ingress.orValue([])
              .map(at, 'http://' + at.?hostname.orValue(at.?ip.orValue('')))[?0].orValue('')
          : null
        distributionConfig.activeDistribution: resource.spec.server.distribution.?name.orValue('custom')
        # Only a call to the workload could keep this true.
        distributionConfig.providers: "null"
        conditions: >
          [objects.?Deployment[?name].?status.?readyReplicas.orValue(0)].map(count,
            !stalled && count > 0 && count == parameters.replicas
            ? {'type': 'DeploymentReady', 'status': 'True', 'reason': 'DeploymentReady', 'message': 'Deployment is ready'}
            : {'type': 'DeploymentReady', 'status': 'False', 'reason': 'DeploymentFailed', 'message': !ready ? message
                : 'Deployment is scaling: ' + string(count) + '/' + string(parameters.replicas) + ' replicas ready'})
          + [?objects.?PersistentVolumeClaim[?name + '-pvc'].?status.?phase].map(phase, phase == 'Bound'
            ? {'type': 'StorageReady', 'status': 'True', 'reason': 'StorageReady', 'message': 'Storage is ready'}
            : {'type': 'StorageReady', 'status': 'False', 'reason': 'StorageFailed', 'message': 'PVC is not bound: ' + phase})
          + (has(objects.Service)
            ? [{'type': 'ServiceReady', 'status': 'True', 'reason': 'ServiceReady', 'message': 'Service is ready'}] : [])
