apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: ${fitout.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: ${fitout.name}
    spec:
      containers:
        - name: manager
          image: quay.io/example/workload-variant-autoscaler
          volumeMounts:
            - {name: scaling, mountPath: /etc/scaling, readOnly: true}
      volumes:
        - name: scaling
          configMap:
            name: ${fitout.name}-scaling
