# For the whole cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wva-saturation-scaling-config
  namespace: fitout-system
data:
  default: |
    kvCacheThreshold: 0.8
    queueLengthThreshold: 5
  large-models: |
    model_id: example/large-70b
    kvCacheThreshold: 0.7
---
# team-b scales up earlier. It still gets `large-models` from above.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wva-saturation-scaling-config
  namespace: team-b
  labels:
    fitout.dev/watch: "true"
data:
  default: |
    kvCacheThreshold: 0.6
    queueLengthThreshold: 2
