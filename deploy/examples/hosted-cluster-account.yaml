# An account for a Blueprint that needs more than fitout-applier has: here, examples/hosted-cluster.
apiVersion: v1
kind: ServiceAccount
metadata: {name: hosted-cluster-applier, namespace: fitout-system}
automountServiceAccountToken: false
---
# The controller may act as it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: hosted-cluster-applier, namespace: fitout-system}
rules:
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [hosted-cluster-applier], verbs: [impersonate]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: hosted-cluster-applier, namespace: fitout-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hosted-cluster-applier}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
# What it may do in the Operand's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: hosted-cluster-applier, namespace: clusters}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, create, patch, delete]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: hosted-cluster-applier, namespace: clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hosted-cluster-applier}
subjects: [{kind: ServiceAccount, name: hosted-cluster-applier, namespace: fitout-system}]
---
# The controller keeps an Operand for each HostedCluster, and reports in its status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hosted-cluster-controller}
rules:
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters], verbs: [get, list, watch]}
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters/status], verbs: [patch]}
  - {apiGroups: [fitout.dev], resources: [operands], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hosted-cluster-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hosted-cluster-controller}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
