# The account that Blueprints are applied as, unless they name another. It has no pod and no token.
apiVersion: v1
kind: ServiceAccount
metadata: {name: fitout-applier, namespace: fitout-system}
automountServiceAccountToken: false
---
# What an ordinary application is made of. No Secrets, no RBAC and nothing cluster-scoped: give a Blueprint that
# needs those an account of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-applier}
rules:
  - {apiGroups: [""], resources: [configmaps, serviceaccounts, services], verbs: [get, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create, patch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, create, patch, delete]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, create, patch, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, create, patch, delete]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [get, create, patch, delete]}
  - {apiGroups: [route.openshift.io], resources: [routes], verbs: [get, create, patch, delete]}
  # OpenShift asks for this when a Route names its host or its certificate.
  - {apiGroups: [route.openshift.io], resources: [routes/custom-host], verbs: [create, update]}
  - {apiGroups: [monitoring.coreos.com], resources: [servicemonitors, podmonitors], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-applier}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-applier}
subjects: [{kind: ServiceAccount, name: fitout-applier, namespace: fitout-system}]
---
# The account that writes each Operand's Secret with the proxy's password. It is used for nothing else, and may be
# deleted with its binding if your proxy has no password.
apiVersion: v1
kind: ServiceAccount
metadata: {name: fitout-proxy, namespace: fitout-system}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-proxy}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-proxy}
subjects: [{kind: ServiceAccount, name: fitout-proxy, namespace: fitout-system}]
