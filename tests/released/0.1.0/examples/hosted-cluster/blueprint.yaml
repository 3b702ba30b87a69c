# A hosted control plane whose optional parts follow HyperShift's capabilities.
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: hosted-cluster
spec:
  version: "4.20.0"
  images:
    hyperkube: quay.io/openshift/origin-hyperkube:4.20
    registry-operator: quay.io/openshift/origin-cluster-image-registry-operator:4.20
  capabilities:
    preset: HyperShift
    gate: DisableClusterCapabilities
  parameters:
    clusterID:
      type: string
      default: 00000000-0000-4000-8000-000000000000
      pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
  components:
    - name: control-plane
      manifests: [manifests/cluster-version.yaml, manifests/api-server.yaml]
      containers:
        kube-apiserver: {name: hyperkube}
    # These two hold variants of one ConfigMap, and exactly one of them is selected.
    - name: image-registry
      manifests: [manifests/registry-operator.yaml, manifests/api-server-config.yaml]
      when: {capabilities: [ImageRegistry]}
      containers:
        cluster-image-registry-operator: {name: registry-operator}
    - name: no-image-registry
      manifests: [manifests/api-server-config-no-registry.yaml]
      unless: {capabilities: [ImageRegistry]}
  # The ClusterVersion is cluster-scoped, so only one Operand can have it.
  scope: Cluster
  allowedNamespaces: [clusters, "clusters-*"]
  accepts:
    - group: hypershift.openshift.io
      kind: HostedCluster
      fields:
        capabilities.disabled: [spec.capabilities.disabled, spec.capabilities.disabledCapabilities]
        capabilities.enabled: [spec.capabilities.enabled]
        parameters.clusterID: [spec.clusterID]
  # In a cluster, the default account may write neither its Secret nor its ClusterVersion. See deploy/examples.
  serviceAccount: hosted-cluster-applier
