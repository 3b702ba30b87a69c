# {"example":"cloud-controller","options":{"platform":"Azure"}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-controller-manager
  namespace: openshift-cloud-controller-manager
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
  namespace: openshift-cloud-controller-manager
spec:
  replicas: 2
  selector:
    matchLabels: {app: cloud-controller-manager}
  template:
    metadata:
      labels: {app: cloud-controller-manager}
    spec:
      serviceAccountName: cloud-controller-manager
      containers:
        - name: cloud-controller-manager
          image: quay.io/openshift/origin-azure-cloud-controller-manager:4.19
          args:
            - --cloud-provider=azure
            - --leader-elect-resource-namespace=openshift-cloud-controller-manager
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-node-manager
  namespace: openshift-cloud-controller-manager
spec:
  selector:
    matchLabels: {app: cloud-node-manager}
  template:
    metadata:
      labels: {app: cloud-node-manager}
    spec:
      serviceAccountName: cloud-controller-manager
      containers:
        - name: cloud-node-manager
          image: quay.io/openshift/origin-azure-cloud-node-manager:4.19
          args:
            - --node-name=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
