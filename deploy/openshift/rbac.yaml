# Lets the controller read the platform, its capabilities, its proxy, the mirror sets and the versions of operators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fitout-controller-openshift}
rules:
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, clusterversions, featuregates, proxies, imagedigestmirrorsets, imagetagmirrorsets]
    verbs: [get, list, watch]
  - {apiGroups: [operator.openshift.io], resources: [imagecontentsourcepolicies], verbs: [get, list, watch]}
  - {apiGroups: [operators.coreos.com], resources: [clusterserviceversions], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fitout-controller-openshift}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fitout-controller-openshift}
subjects: [{kind: ServiceAccount, name: fitout-controller, namespace: fitout-system}]
