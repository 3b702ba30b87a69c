apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-controller-manager
  namespace: cloud-provider
