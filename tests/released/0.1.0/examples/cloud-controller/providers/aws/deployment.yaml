apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
  namespace: cloud-provider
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
          image: quay.io/openshift/origin-aws-cloud-controller-manager
          args:
            - --cloud-provider=aws
            - --leader-elect-resource-namespace=${fitout.namespace}
