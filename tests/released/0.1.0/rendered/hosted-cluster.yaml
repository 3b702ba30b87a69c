# {"example":"hosted-cluster","options":{}}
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
      internalRegistryHostname: ""
