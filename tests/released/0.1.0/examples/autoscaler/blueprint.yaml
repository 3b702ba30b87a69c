# A workload whose settings are layered: its own defaults, then the cluster's, then one namespace's.
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: autoscaler
spec:
  version: "0.5.0"
  images:
    autoscaler: quay.io/example/workload-variant-autoscaler:0.5.0
  components:
    - name: autoscaler
      manifests: [manifests]
      containers:
        manager: {name: autoscaler}
  allowedNamespaces: ["*"]
