apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}
  labels:
    app.kubernetes.io/name: llama-stack
    app.kubernetes.io/instance: ${fitout.name}
spec:
  replicas: ${fitout.parameters.replicas}
  selector:
    matchLabels:
      app.kubernetes.io/name: llama-stack
      app.kubernetes.io/instance: ${fitout.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: llama-stack
        app.kubernetes.io/instance: ${fitout.name}
    spec:
      containers:
        - name: llama-stack
          image: docker.io/llamastack/distribution-starter:latest
          env: ${fitout.parameters.env}
          ports:
            - name: http
              containerPort: 8321
          readinessProbe:
            httpGet: {path: /v1/health, port: http}
