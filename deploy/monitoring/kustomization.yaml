# For the Prometheus Operator: kubectl apply --server-side -k deploy/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [monitors.yaml, alerts.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: fitout}
