# It looks in its own namespace, and finds whichever of the two programs is installed.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: fitout
  namespace: fitout-system
spec:
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [fitout-controller, fitout-admission]}
  # The alerts know the programs by these names.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - {port: metrics, interval: 30s}
