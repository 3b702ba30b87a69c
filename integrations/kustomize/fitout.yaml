# The flags of `fitout render`, in camelCase.
apiVersion: fitout.dev/v1alpha1
kind: Options
metadata:
  name: fitout
  annotations:
    config.kubernetes.io/function: |
      exec: {path: fitout, args: [fn]}
spec:
  release: "1.4.2"
  mirror: [quay.io=registry.internal/quay]
