apiVersion: apps/v1
kind: Deployment
metadata:
  name: fitout-controller
  namespace: fitout-system
spec:
  # More are standbys: one leads at a time.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: fitout-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fitout-controller}
    spec:
      serviceAccountName: fitout-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: fitout-controller
          args: ["--system-namespace=$(POD_NAMESPACE)", "--listen=:8080"]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: fitout-controller-metrics
  namespace: fitout-system
  labels: {app.kubernetes.io/name: fitout-controller}
spec:
  selector: {app.kubernetes.io/name: fitout-controller}
  ports:
    - {name: metrics, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fitout-controller
  namespace: fitout-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: fitout-controller}
---
# What it connects to is not limited, as the API server's address and port differ from cluster to cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fitout-controller
  namespace: fitout-system
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: fitout-controller}
  policyTypes: [Ingress]
  ingress:
    # The metrics name every tenant's Operands, so only monitoring may read them.
    - ports: [{port: 8080, protocol: TCP}]
      from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {metrics: enabled}
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: [monitoring, openshift-monitoring, openshift-user-workload-monitoring]
