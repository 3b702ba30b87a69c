apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}-kube-apiserver
spec:
  selector:
    matchLabels: {app: kube-apiserver, app.kubernetes.io/instance: "${fitout.name}"}
  template:
    metadata:
      labels: {app: kube-apiserver, app.kubernetes.io/instance: "${fitout.name}"}
    spec:
      containers:
        - name: kube-apiserver
          image: quay.io/openshift/origin-hyperkube
          command: [kube-apiserver, --openshift-config=/etc/kubernetes/config/config.yaml]
          volumeMounts:
            - {name: config, mountPath: /etc/kubernetes/config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: "${fitout.name}-kube-apiserver-config"}
