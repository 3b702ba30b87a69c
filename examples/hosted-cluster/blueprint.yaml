# A hosted control plane whose optional parts follow HyperShift's capabilities.
# Each object has the cluster's name in its own, so that one namespace can hold several clusters.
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
  values:
    - name: registryHost
      expression: "'ImageRegistry' in capabilities ? 'image-registry.openshift-image-registry.svc:5000' : ''"
  components:
    - name: control-plane
      manifests: [manifests/cluster-version.yaml, manifests/api-server.yaml, manifests/api-server-config.yaml]
      containers:
        kube-apiserver: {name: hyperkube}
    - name: image-registry
      manifests: [manifests/registry-operator.yaml]
      when: {capabilities: [ImageRegistry]}
      containers:
        cluster-image-registry-operator: {name: registry-operator}
  allowedNamespaces: [clusters, "clusters-*"]
  accepts:
    - group: hypershift.openshift.io
      kind: HostedCluster
      reconcile: true
      fields:
        capabilities.disabled: [spec.capabilities.disabled, spec.capabilities.disabledCapabilities]
        capabilities.enabled: [spec.capabilities.enabled]
        parameters.clusterID: [spec.clusterID]
  # In a cluster, the default account may not write its Secret. See `fitout rbac`.
  serviceAccount: hosted-cluster-applier
