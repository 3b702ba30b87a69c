apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [crds.yaml, namespace.yaml, controller-rbac.yaml, applier-rbac.yaml, user-rbac.yaml, controller.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: fitout}
images:
  # Push the image that `npm run release` builds, and put its name here.
  - name: fitout-controller
    newName: localhost/fitout-controller
    newTag: 0.1.0
