apiVersion: v1
kind: ServiceAccount
metadata:
  name: ${fitout.name}-sa
  labels: ${fitout.values.labels}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}
  labels: ${fitout.values.labels}
  annotations:
    fitout.dev/restart-on: ${fitout.parameters.userConfig}
spec:
  replicas: ${fitout.values.fixedReplicas}
  strategy: ${fitout.values.strategy}
  selector:
    matchLabels: ${fitout.values.selector}
  template:
    metadata:
      labels: ${fitout.values.selector}
    spec:
      serviceAccountName: ${fitout.values.account}
      securityContext: {fsGroup: 1001}
      terminationGracePeriodSeconds: ${fitout.parameters.terminationGracePeriodSeconds}
      affinity: ${fitout.values.affinity}
      topologySpreadConstraints: ${fitout.values.spread}
      containers:
        - name: ${fitout.parameters.containerName}
          image: docker.io/llamastack/distribution-starter:latest
          command: ${fitout.values.command}
          args: ${fitout.values.args}
          env: ${fitout.values.env}
          ports:
            - containerPort: ${fitout.values.port}
          resources:
            requests: ${fitout.values.requests}
            limits: ${fitout.values.limits}
            claims: ${fitout.values.claims}
          startupProbe:
            httpGet:
              path: /v1/health
              port: ${fitout.values.port}
            initialDelaySeconds: 15
            timeoutSeconds: 30
          volumeMounts:
            - name: lls-storage
              mountPath: ${fitout.values.home}
            - ${fitout.values.configMount}
            - {name: ca-bundle, mountPath: /etc/ssl/certs/ca-bundle, readOnly: true}
            - ${fitout.parameters.volumeMounts...}
      volumes:
        - ${fitout.values.storageVolume}
        # Without a bundle, this volume goes, and so do its mount and SSL_CERT_FILE.
        - name: ca-bundle
          configMap:
            name: ${fitout.name}-ca-bundle
            items: [{key: ca-bundle.crt, path: ca-bundle.crt}]
        - ${fitout.values.configVolume}
        - ${fitout.parameters.volumes...}
