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
          image: quay.io/openshift/origin-openstack-cloud-controller-manager
          args:
            - --cloud-provider=openstack
            - --leader-elect-resource-namespace=${fitout.namespace}
            - --cloud-config=/etc/openstack/cloud.conf
          volumeMounts:
            - {name: config, mountPath: /etc/openstack, readOnly: true}
      volumes:
        - name: config
          configMap: {name: openstack-config}
