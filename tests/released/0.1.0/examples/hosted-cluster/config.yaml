apiVersion: v1
kind: ConfigMap
metadata:
  name: hosted-cluster-config
  namespace: fitout-system
data:
  featureFlags: |
    DisableClusterCapabilities:
      enabled: true
