# A PodPolicy with its configuration, and a stand-in for a cluster's dump.
apiVersion: fitout.dev/v1alpha1
kind: PodPolicy
metadata:
  name: corp
spec:
  mode: Enforce
  namespaceSelector:
    matchLabels: {team: shop}
  restart: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: corp-config
  namespace: fitout-system
data:
  image-mirrors: |
    docker.io: registry.internal/hub
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {team: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: docker.io/library/nginx:1.27
