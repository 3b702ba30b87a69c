# Confines the accounts to one namespace, which must exist. Name it in the first binding of rbac.yaml, then:
# kubectl apply --server-side -k deploy/single-namespace
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, rbac.yaml]
patches:
  - target: {kind: ClusterRoleBinding, name: fitout-(controller|applier|proxy)}
    patch: |
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: any}
  - target: {kind: Deployment, name: fitout-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--watch-namespace=NAMESPACE"}
replacements:
  - source: {kind: RoleBinding, name: fitout-controller-operands, fieldPath: metadata.namespace}
    targets:
      - select: {kind: RoleBinding, name: fitout-applier}
        fieldPaths: [metadata.namespace]
      - select: {kind: RoleBinding, name: fitout-proxy}
        fieldPaths: [metadata.namespace]
      - select: {kind: Deployment, name: fitout-controller}
        fieldPaths: [spec.template.spec.containers.0.args.2]
        options: {delimiter: "=", index: 1}
