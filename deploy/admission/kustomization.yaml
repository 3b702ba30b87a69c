# PodPolicies. It needs the CRDs and the namespace, from `deploy` or from deploy/base/crds.yaml and namespace.yaml.
# kubectl apply --server-side -k deploy/admission
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [webhook.yaml, rbac.yaml, server.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: fitout}
images:
  # The controller's image holds this program too.
  - name: fitout-controller
    newName: localhost/fitout-controller
    newTag: 0.1.0
