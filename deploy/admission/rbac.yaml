apiVersion: v1
kind: ServiceAccount
metadata:
  name: fitout-admission
  namespace: fitout-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fitout-admission
rules:
  - {apiGroups: [fitout.dev], resources: [podpolicies], verbs: [list, watch]}
  - {apiGroups: [fitout.dev], resources: [podpolicies/status], verbs: [patch]}
  # Services are for NO_PROXY. A ServiceAccount may limit the Secrets that its pods name.
  - {apiGroups: [""], resources: [namespaces, pods, services, serviceaccounts], verbs: [list, watch]}
  # To heal a pod that cannot start. Without these it is only reported.
  - {apiGroups: [""], resources: [pods], verbs: [patch, delete]}
  # For the bundles and the revisions. `patch` is for the copies of bundles and of pull secrets.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, patch, delete]}
  # For pull secrets and the proxy's password. The garbage collector removes them, so it needs no right to read or change any.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  # Without `patch`, everything but `restart: true` works.
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [list, watch, patch]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list, watch, patch]}
  # To pace what it does not restart, to keep to the budgets, and to say on a workload why it was restarted.
  - {apiGroups: [batch], resources: [cronjobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [fitout-admission]
    # It makes the CRD below the owner, and OpenShift asks for `delete` for that.
    verbs: [list, watch, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podpolicies.fitout.dev]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [proxies, imagedigestmirrorsets, imagetagmirrorsets]
    verbs: [list, watch]
  - {apiGroups: [operator.openshift.io], resources: [imagecontentsourcepolicies], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fitout-admission
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-admission}
subjects:
  - {kind: ServiceAccount, name: fitout-admission, namespace: fitout-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fitout-admission
  namespace: fitout-system
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [fitout-admission-tls], verbs: [list, watch, patch]}
  # For the Secrets that policies and their configurations name, and the copy of the proxy's that each revision keeps.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  # For the dry run that shows whether the API server reaches the webhook.
  - {apiGroups: [""], resources: [pods], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [fitout-admission], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fitout-admission
  namespace: fitout-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fitout-admission}
subjects:
  - {kind: ServiceAccount, name: fitout-admission, namespace: fitout-system}
