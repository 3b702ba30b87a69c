# It names no platform, so the Infrastructure object decides. Try `--platform Azure`.
apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata:
  name: cloud
  namespace: openshift-cloud-controller-manager
spec:
  blueprint: cloud-controller
