apiVersion: v1
kind: ConfigMap
metadata:
  name: ${fitout.name}-scaling
  annotations:
    fitout.dev/data-from: wva-saturation-scaling-config
data:
  default: |
    kvCacheThreshold: 0.9
    queueLengthThreshold: 10
