# {"example":"hosted-cluster","options":{"enable":["ImageRegistry"]}}
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
spec:
  clusterID: "00000000-0000-4000-8000-000000000000"
  capabilities:
    # A ClusterVersion cannot disable anything, so it starts from nothing and lists the rest.
    baselineCapabilitySet: None
    additionalEnabledCapabilities:
    - Build
    - CSISnapshot
    - CloudControllerManager
    - CloudCredential
    - Console
    - DeploymentConfig
    - ImageRegistry
    - Ingress
    - Insights
    - MachineAPI
    - NodeTuning
    - OperatorLifecycleManager
    - OperatorLifecycleManagerV1
    - Storage
    - marketplace
    - openshift-samples
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-apiserver
  namespace: clusters
spec:
  selector:
    matchLabels: {app: kube-apiserver}
  template:
    metadata:
      labels: {app: kube-apiserver}
    spec:
      containers:
        - name: kube-apiserver
          image: quay.io/openshift/origin-hyperkube:4.20
          command: [kube-apiserver, --openshift-config=/etc/kubernetes/config/config.yaml]
          volumeMounts:
            - {name: config, mountPath: /etc/kubernetes/config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: kube-apiserver-config}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster-image-registry-operator
  namespace: clusters
spec:
  selector:
    matchLabels: {app: cluster-image-registry-operator}
  template:
    metadata:
      labels: {app: cluster-image-registry-operator}
    spec:
      containers:
        - name: cluster-image-registry-operator
          image: quay.io/openshift/origin-cluster-image-registry-operator:4.20
          volumeMounts:
            - {name: serving-cert, mountPath: /etc/secrets, readOnly: true}
      volumes:
        - name: serving-cert
          secret: {secretName: cluster-image-registry-operator}
---
# The serving certificate. Whatever issues it fills in the data, so no key is ever in a manifest.
apiVersion: v1
kind: Secret
metadata:
  name: cluster-image-registry-operator
  namespace: clusters
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-apiserver-config
  namespace: clusters
data:
  config.yaml: |
    apiVersion: kubecontrolplane.config.openshift.io/v1
    kind: KubeAPIServerConfig
    imagePolicyConfig:
      internalRegistryHostname: image-registry.openshift-image-registry.svc:5000
