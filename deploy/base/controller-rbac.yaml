# What the controller may do as itself. It writes no workload, and reads no Secret outside its own namespace.
apiVersion: v1
kind: ServiceAccount
metadata: {name: fitout-controller, namespace: fitout-system}
---
# In the namespaces whose Operands it reconciles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-controller}
rules:
  - {apiGroups: [fitout.dev], resources: [operands], verbs: [get, list, watch, patch]}
  - {apiGroups: [fitout.dev], resources: [operands/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  # To say why a workload is not ready. Without it, status says less.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # For the pull secrets that a pod would get from its account.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get]}
  # Applied objects. One of a kind that is not watched is read in each pass, as the Blueprint's account.
  - {apiGroups: [""], resources: [services, serviceaccounts, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch]}
  # Each Operand owns an empty one, which shows afterwards whether it was deleted with `--cascade=orphan`.
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-controller}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-blueprint-reader}
rules:
  - {apiGroups: [fitout.dev], resources: [blueprints], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-controller-blueprints}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-blueprint-reader}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-controller-blueprint-status}
rules:
  - {apiGroups: [fitout.dev], resources: [blueprints/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-controller-blueprint-status}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-controller-blueprint-status}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
# To tell an Operand that was deleted from one that went with its CRD or its namespace, and to notice an uninstall.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-controller-cleanup}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [operands.fitout.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-controller-cleanup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-controller-cleanup}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fitout-controller, namespace: fitout-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [fitout.dev], resources: [inventories], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [fitout.dev], resources: [inventories/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
  # Only the one that `proxy.secret` names is read, and those of the revisions.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  # The stored revisions. An input with a password is kept in a Secret, which the garbage collector removes.
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  # A Blueprint that names another account needs a Role like this one for it.
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [fitout-applier, fitout-proxy], verbs: [impersonate]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fitout-controller, namespace: fitout-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fitout-controller}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
