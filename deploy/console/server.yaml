apiVersion: v1
kind: Service
metadata:
  name: fitout-console-plugin
  namespace: fitout-system
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: fitout-console-plugin-tls
spec:
  selector:
    app.kubernetes.io/name: fitout-console-plugin
  ports:
    - name: https
      port: 9443
      targetPort: https
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fitout-console-plugin
  namespace: fitout-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fitout-console-plugin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fitout-console-plugin
    spec:
      # It only serves files. The plugin reaches the API server through the console, as the user.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: nginx
          image: fitout-console-plugin
          command: [nginx, -e, stderr, -c, /etc/fitout/nginx.conf, -g, "daemon off;"]
          ports:
            - name: https
              containerPort: 9443
          readinessProbe:
            httpGet:
              path: /plugin-manifest.json
              port: https
              scheme: HTTPS
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: configuration
              mountPath: /etc/fitout
              readOnly: true
            - name: tls
              mountPath: /var/run/fitout/tls
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: configuration
          configMap:
            name: fitout-console-plugin
        - name: tls
          secret:
            secretName: fitout-console-plugin-tls
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fitout-console-plugin
  namespace: fitout-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: fitout-console-plugin}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fitout-console-plugin
  namespace: fitout-system
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: fitout-console-plugin}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 9443, protocol: TCP}]
