# {"example":"autoscaler","options":{"mirror":["quay.io=registry.example/quay"]}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: team-a
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: autoscaler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: autoscaler
      annotations:
        fitout.dev/settings: d8c46186723a59bdda22f2875a179ba453ecc06879fa13a1c0ef30c200d87841
    spec:
      containers:
        - name: manager
          image: registry.example/quay/example/workload-variant-autoscaler:0.5.0
          volumeMounts:
            - {name: scaling, mountPath: /etc/scaling, readOnly: true}
      volumes:
        - name: scaling
          configMap:
            name: autoscaler-scaling
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: autoscaler-scaling
  namespace: team-a
  annotations:
    fitout.dev/data-from: wva-saturation-scaling-config
data:
  default: |
    kvCacheThreshold: 0.8
    queueLengthThreshold: 5
  large-models: |
    model_id: example/large-70b
    kvCacheThreshold: 0.7
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: team-b
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: autoscaler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: autoscaler
      annotations:
        fitout.dev/settings: "48ea0ecb2aa3978eb1ce72a313740e8381e1b8674e2e2c5c000657a77a162ea4"
    spec:
      containers:
        - name: manager
          image: registry.example/quay/example/workload-variant-autoscaler:0.5.0
          volumeMounts:
            - {name: scaling, mountPath: /etc/scaling, readOnly: true}
      volumes:
        - name: scaling
          configMap:
            name: autoscaler-scaling
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: autoscaler-scaling
  namespace: team-b
  annotations:
    fitout.dev/data-from: wva-saturation-scaling-config
data:
  default: |
    kvCacheThreshold: 0.6
    queueLengthThreshold: 2
  large-models: |
    model_id: example/large-70b
    kvCacheThreshold: 0.7
