apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata:
  name: autoscaler
  namespace: team-a
spec:
  blueprint: autoscaler
---
apiVersion: fitout.dev/v1alpha1
kind: Operand
metadata:
  name: autoscaler
  namespace: team-b
spec:
  blueprint: autoscaler
