apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}-cluster-image-registry-operator
spec:
  selector:
    matchLabels: {app: cluster-image-registry-operator, app.kubernetes.io/instance: "${fitout.name}"}
  template:
    metadata:
      labels: {app: cluster-image-registry-operator, app.kubernetes.io/instance: "${fitout.name}"}
    spec:
      containers:
        - name: cluster-image-registry-operator
          image: quay.io/openshift/origin-cluster-image-registry-operator
          volumeMounts:
            - {name: serving-cert, mountPath: /etc/secrets, readOnly: true}
      volumes:
        - name: serving-cert
          secret: {secretName: "${fitout.name}-cluster-image-registry-operator"}
---
# The serving certificate. Whatever issues it fills in the data, so no key is ever in a manifest.
apiVersion: v1
kind: Secret
metadata:
  name: ${fitout.name}-cluster-image-registry-operator
type: Opaque
