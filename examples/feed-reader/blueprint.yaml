# An operator with no code: each FeedReader gets a Miniflux server and its PostgreSQL database.
#
#   kubectl apply -f examples/feed-reader/crd.yaml
#   fitout rbac examples/feed-reader | kubectl apply --server-side -f -
#   fitout pack examples/feed-reader | kubectl apply --server-side -f -
#   kubectl apply -f examples/feed-reader/resource.yaml
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: feed-reader
spec:
  version: 2.2.10
  allowedNamespaces: ["*"]
  # The default account may not write Secrets.
  serviceAccount: feed-reader
  images:
    miniflux: docker.io/miniflux/miniflux:2.2.10
    postgres: quay.io/sclorg/postgresql-16-c9s:c9s

  parameters:
    host: {type: string, required: true, pattern: '^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$'}
    replicas: {default: 1, minimum: 0}
    storage: {default: 1Gi}
  values:
    - {name: database, expression: "name + '-database'"}
    - {name: address, expression: "'http://' + name + '.' + namespace + '.svc'"}
    - {name: hasRoutes, expression: "'route.openshift.io/v1/Route' in cluster.apis"}
  validations:
    - expression: isQuantity(parameters.storage) && !quantity(parameters.storage).isLessThan(quantity('1Gi'))
      messageExpression: "'the database needs at least 1Gi of storage, not ' + parameters.storage"
    - expression: size(name) <= 40
      message: the name may have 40 characters, as the names of the database's pods are made from it

  components:
    - name: database
      manifests: [manifests/database]
      containers: {postgres: {name: postgres}}
    - name: server
      manifests: [manifests/server]
      containers: {miniflux: {name: miniflux}, migrate: {name: miniflux}}
      dependsOn: [database]
    - name: route
      manifests: [manifests/route.yaml]
      when: {expression: values.hasRoutes}
      dependsOn: [server]

  accepts:
    - group: feeds.example.com
      kind: FeedReader
      reconcile: true
      fields:
        parameters.host: [spec.host]
        parameters.replicas: [spec.replicas]
        parameters.storage: [spec.storage]
      status:
        url: "!ready ? null : values.hasRoutes ? 'https://' + parameters.host : values.address"
        conditions: "[{'type': 'Ready', 'status': ready ? 'True' : 'False', 'reason': reason, 'message': message}]"
