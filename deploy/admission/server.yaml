apiVersion: apps/v1
kind: Deployment
metadata:
  name: fitout-admission
  namespace: fitout-system
spec:
  # Every replica answers reviews, and one of them leads.
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: fitout-admission}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fitout-admission}
    spec:
      serviceAccountName: fitout-admission
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: fitout-admission}
      containers:
        - name: admission
          image: fitout-controller
          command: [node, /opt/fitout/pkg/dist/admission.js]
          args: ["--system-namespace=$(POD_NAMESPACE)", "--listen=:8080"]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: fitout-admission
  namespace: fitout-system
  labels: {app.kubernetes.io/name: fitout-admission}
spec:
  selector: {app.kubernetes.io/name: fitout-admission}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fitout-admission
  namespace: fitout-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: fitout-admission}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fitout-admission
  namespace: fitout-system
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: fitout-admission}
  policyTypes: [Ingress]
  ingress:
    # The API server is no pod, so its calls cannot be told from any other.
    - ports: [{port: 8443, protocol: TCP}]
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
