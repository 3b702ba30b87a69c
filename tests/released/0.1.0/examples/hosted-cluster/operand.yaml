# Try `--enable ImageRegistry`.
apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata:
  name: edge
  namespace: clusters
spec:
  blueprint: hosted-cluster
  capabilities:
    disabled: [ImageRegistry]
