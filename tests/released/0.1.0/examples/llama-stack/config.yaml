# What the cluster's administrator says.
apiVersion: v1
kind: ConfigMap
metadata:
  name: llama-stack-operator-config
  namespace: fitout-system
data:
  image-overrides: |
    starter:
      - version: "2.25"
        image: quay.io/example/distribution-starter:0.2.22-fix1
        reason: patched until 2.26 ships the fix
  featureFlags: |
    enableNetworkPolicy:
      enabled: true
