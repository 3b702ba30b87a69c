apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: fitout, namespace: fitout-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/part-of: fitout}
  endpoints: [{port: metrics}]
