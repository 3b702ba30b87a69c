# A bundle cannot hold a webhook configuration of its own, so fitout-admission creates it, with one of OLM's roles as its owner.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-admission-olm}
rules:
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [fitout-admission]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-admission-olm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-admission-olm}
subjects: [{kind: ServiceAccount, name: fitout-admission, namespace: fitout-system}]
