# {"example":"cloud-controller","options":{"platform":"OpenStack"}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cloud-controller-manager
  namespace: openshift-cloud-controller-manager
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: openstack-config
  namespace: openshift-cloud-controller-manager
data:
  cloud.conf: |
    [Global]
    use-clouds = true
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
          image: quay.io/openshift/origin-openstack-cloud-controller-manager:4.19
          args:
            - --cloud-provider=openstack
            - --leader-elect-resource-namespace=openshift-cloud-controller-manager
            - --cloud-config=/etc/openstack/cloud.conf
          volumeMounts:
            - {name: config, mountPath: /etc/openstack, readOnly: true}
      volumes:
        - name: config
          configMap: {name: openstack-config}
