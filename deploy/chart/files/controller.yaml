# Written by `npm run chart`. Do not edit.
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-applier
  namespace: fitout-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-proxy
  namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - create
      - update
  - apiGroups:
      - fitout.dev
    resources:
      - inventories
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - fitout.dev
    resources:
      - inventories/status
    verbs:
      - patch
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - serviceaccounts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - controllerrevisions
    verbs:
      - get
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
      - ''
    resourceNames:
      - fitout-applier
      - fitout-proxy
    resources:
      - serviceaccounts
    verbs:
      - impersonate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-applier
rules:
  - apiGroups:
      - ''
    resources:
      - configmaps
      - serviceaccounts
      - services
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - ''
    resources:
      - persistentvolumeclaims
    verbs:
      - get
      - create
      - patch
  - apiGroups:
      - apps
    resources:
      - deployments
      - statefulsets
      - daemonsets
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
      - networkpolicies
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - route.openshift.io
    resources:
      - routes/custom-host
    verbs:
      - create
      - update
  - apiGroups:
      - monitoring.coreos.com
    resources:
      - servicemonitors
      - podmonitors
    verbs:
      - get
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-blueprint-reader
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - operands
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - fitout.dev
    resources:
      - operands/status
    verbs:
      - patch
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - create
  - apiGroups:
      - ''
    resources:
      - serviceaccounts
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - services
      - serviceaccounts
      - persistentvolumeclaims
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - statefulsets
      - daemonsets
    verbs:
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
      - networkpolicies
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
      - rbac.authorization.k8s.io
    resources:
      - roles
      - rolebindings
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - controllerrevisions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-blueprint-status
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - blueprints/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-cleanup
rules:
  - apiGroups:
      - ''
    resources:
      - namespaces
    verbs:
      - get
  - apiGroups:
      - apiextensions.k8s.io
    resourceNames:
      - operands.fitout.dev
    resources:
      - customresourcedefinitions
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fitout-controller-openshift
rules:
  - apiGroups:
      - config.openshift.io
    resources:
      - infrastructures
      - clusterversions
      - featuregates
      - proxies
      - imagedigestmirrorsets
      - imagetagmirrorsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - operator.openshift.io
    resources:
      - imagecontentsourcepolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - operators.coreos.com
    resources:
      - clusterserviceversions
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
  name: fitout-operand-editor
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - operands
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
  name: fitout-operand-viewer
rules:
  - apiGroups:
      - fitout.dev
    resources:
      - operands
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-proxy
rules:
  - apiGroups:
      - ''
    resources:
      - secrets
    verbs:
      - get
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fitout-controller
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-applier
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-applier
subjects:
  - kind: ServiceAccount
    name: fitout-applier
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-controller
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-blueprint-status
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-controller-blueprint-status
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-blueprints
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-blueprint-reader
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-cleanup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-controller-cleanup
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fitout-controller-openshift
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-controller-openshift
subjects:
  - kind: ServiceAccount
    name: fitout-controller
    namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fitout-proxy
subjects:
  - kind: ServiceAccount
    name: fitout-proxy
    namespace: fitout-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: fitout-controller
    app.kubernetes.io/part-of: fitout
  name: fitout-controller-metrics
  namespace: fitout-system
spec:
  ports:
    - name: metrics
      port: 8080
      targetPort: http
  selector:
    app.kubernetes.io/name: fitout-controller
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fitout-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fitout-controller
    spec:
      containers:
        - args:
            - --system-namespace=$(POD_NAMESPACE)
            - --listen=:8080
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          image: localhost/fitout-controller:0.1.0
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          name: controller
          ports:
            - containerPort: 8080
              name: http
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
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
      serviceAccountName: fitout-controller
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fitout-controller
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout-controller
  namespace: fitout-system
spec:
  ingress:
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
      app.kubernetes.io/name: fitout-controller
  policyTypes:
    - Ingress
