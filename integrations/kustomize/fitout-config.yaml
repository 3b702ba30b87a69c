# A local object is context: Fitout reads it, and kustomize leaves it out of the result.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fitout-config
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  image-overrides: |
    quay.io/example/web:
      - version: "1.4"
        image: quay.io/example/web:1.4.2-fix1
