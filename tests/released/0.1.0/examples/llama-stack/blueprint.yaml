# What the vendor ships: a server that runs one of several distributions.
apiVersion: fitout.dev/v1alpha1
kind: Blueprint
metadata:
  name: llama-stack
spec:
  version: "2.25.3"
  imagesFrom: [distributions.json]
  images:
    rh-dev: quay.io/example/rh-dev:2.25.3
  parameters:
    replicas: {type: integer, default: 1, minimum: 0, maximum: 20}
    networkPolicy: {type: boolean, default: true}
    env:
      type: array
      items: {type: object, required: [name]}
  components:
    - name: server
      manifests: [manifests/server]
      containers:
        llama-stack:
          name: starter
          choices: [remote-vllm, meta-reference-gpu, postgres-demo, rh-dev]
          pinnable: true
    - name: network-policy
      manifests: [manifests/network-policy.yaml]
      # The Operand's parameter is the lasting choice. The flag only says whether it takes effect yet.
      when:
        featureFlags: [enableNetworkPolicy]
        parameters: {networkPolicy: true}
  configMap: llama-stack-operator-config
  trust:
    sources:
      - {configMap: odh-trusted-ca-bundle, optional: true}
    clients: [openssl, python]
  allowedNamespaces: ["*"]
  accepts:
    - group: llamastack.io
      kind: LlamaStackDistribution
      fields:
        containers.llama-stack.name: [spec.server.distribution.name]
        containers.llama-stack.image: [spec.server.distribution.image]
        parameters.replicas: [spec.replicas]
        parameters.env: [spec.server.containerSpec.env]
        trust.sources[0].configMap: [spec.server.tlsConfig.caBundle.configMapName]
        trust.sources[0].keys: [spec.server.tlsConfig.caBundle.configMapKeys]
        # Mapped so that another namespace is refused, and never taken for the Operand's own.
        trust.sources[0].namespace: [spec.server.tlsConfig.caBundle.configMapNamespace]
