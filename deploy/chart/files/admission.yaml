# Written by `npm run chart`. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
rules:
  - apiGroups:
      - ''
    resourceNames:
      - fitout-admission-tls
    resources:
      - secrets
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - ''
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resourceNames:
      - fitout-admission
    resources:
      - leases
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - podpolicies
    verbs:
      - list
      - watch
  - apiGroups:
      - fitout.dev
    resources:
      - podpolicies/status
    verbs:
      - patch
  - apiGroups:
      - ''
    resources:
      - namespaces
      - pods
      - services
      - serviceaccounts
    verbs:
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - patch
      - delete
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - ''
    resources:
      - secrets
    verbs:
      - create
  - apiGroups:
      - apps
    resources:
      - deployments
      - statefulsets
      - daemonsets
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - argoproj.io
    resources:
      - rollouts
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - batch
    resources:
      - cronjobs
    verbs:
      - list
      - watch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - create
  - apiGroups:
      - admissionregistration.k8s.io
    resourceNames:
      - fitout-admission
    resources:
      - mutatingwebhookconfigurations
    verbs:
      - list
      - watch
      - patch
      - delete
  - apiGroups:
      - apiextensions.k8s.io
    resourceNames:
      - podpolicies.fitout.dev
    resources:
      - customresourcedefinitions
    verbs:
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - proxies
      - imagedigestmirrorsets
      - imagetagmirrorsets
    verbs:
      - list
      - watch
  - apiGroups:
      - operator.openshift.io
    resources:
      - imagecontentsourcepolicies
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fitout-admission
subjects:
  - kind: ServiceAccount
    name: fitout-admission
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-admission
subjects:
  - kind: ServiceAccount
    name: fitout-admission
    namespace: fitout-system
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission-tls
  namespace: fitout-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: fitout-admission
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
spec:
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    - name: metrics
      port: 8080
      targetPort: http
  selector:
    app.kubernetes.io/name: fitout-admission
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fitout-admission
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fitout-admission
    spec:
      containers:
        - args:
            - --system-namespace=$(POD_NAMESPACE)
            - --listen=:8080
          command:
            - node
            - /opt/fitout/pkg/dist/admission.js
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          image: localhost/fitout-controller:0.1.0
          livenessProbe:
            httpGet:
              path: /livez
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          name: admission
          ports:
            - containerPort: 8443
              name: webhook
            - containerPort: 8080
              name: http
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: fitout-admission
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/name: fitout-admission
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fitout-admission
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
  namespace: fitout-system
spec:
  ingress:
    - ports:
        - port: 8443
          protocol: TCP
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              metrics: enabled
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values:
                  - monitoring
                  - openshift-monitoring
                  - openshift-user-workload-monitoring
      ports:
        - port: 8080
          protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/name: fitout-admission
  policyTypes:
    - Ingress
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-admission
