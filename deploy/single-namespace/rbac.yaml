apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fitout-controller-operands, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-controller}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fitout-applier, namespace: set-by-kustomization}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-applier}
subjects: [{kind: ServiceAccount, name: fitout-applier, namespace: fitout-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fitout-proxy, namespace: set-by-kustomization}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-proxy}
subjects: [{kind: ServiceAccount, name: fitout-proxy, namespace: fitout-system}]
