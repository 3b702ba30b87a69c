# Written by `npm run chart`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: fitout
  namespace: fitout-system
spec:
  endpoints:
    - port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/part-of: fitout
