apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-node-manager
  namespace: cloud-provider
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
          image: quay.io/openshift/origin-azure-cloud-node-manager
          args:
            - --node-name=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
