apiVersion: v1
kind: ConfigMap
metadata:
  name: ${fitout.name}-kube-apiserver-config
data:
  config.yaml: |
    apiVersion: kubecontrolplane.config.openshift.io/v1
    kind: KubeAPIServerConfig
    imagePolicyConfig:
      internalRegistryHostname: "${fitout.values.registryHost}"
