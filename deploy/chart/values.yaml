# Where Fitout runs and reads its configuration. It must exist. Default: the release's namespace.
namespace: ""

# The image of both the controller and the webhook. A digest wins over the tag, whose default is the chart's version.
image:
  repository: localhost/fitout-controller
  tag: ""
  digest: ""

# These hold for every pod.
imagePullPolicy: IfNotPresent
imagePullSecrets: []
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

# They are upgraded with the release, and stay when it is uninstalled.
crds:
  enabled: true

# Installs Blueprints as Operands.
controller:
  enabled: true
  # One leads, and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  extraArgs: []
  extraEnv: []

# Fits pods to PodPolicies. Until there is one, no pod is sent to it.
admission:
  enabled: true
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}
  extraArgs: []
  extraEnv: []

# The plugin for OpenShift's console.
console:
  enabled: false
  replicas: 2
  image:
    repository: localhost/fitout-console-plugin
    tag: ""
    digest: ""
  resources:
    requests: {cpu: 10m, memory: 32Mi}

# ServiceMonitors and alerts. They need the Prometheus Operator's CRDs.
monitoring:
  enabled: false
  # Such as the label by which your Prometheus selects them.
  labels: {}

networkPolicies:
  enabled: true
