# What is written by hand. The release adds the version, the Deployments, their rights and the images from the manifests.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Seamless Upgrades
    categories: Developer Tools,Security
    description: Gives workloads their images, optional parts and CA bundles, and paces each change.
    console.openshift.io/plugins: '["fitout"]'
    operatorframework.io/suggested-namespace: fitout-system
    operatorframework.io/cluster-monitoring: "true"
    operators.operatorframework.io/internal-objects: '["inventories.fitout.dev"]'
    features.operators.openshift.io/disconnected: "true"
    features.operators.openshift.io/proxy-aware: "true"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    alm-examples: |
      [
        {
          "apiVersion": "fitout.dev/v1alpha1", "kind": "PodPolicy", "metadata": {"name": "corp"},
          "spec": {"mode": "Audit", "namespaceSelector": {"matchLabels": {"example.com/fitted": "true"}}}
        },
        {
          "apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {"name": "greeting"},
          "spec": {
            "allowedNamespaces": ["*"],
            "parameters": {"text": {"default": "Hello"}},
            "components": [{"name": "main", "manifests": ["greeting.yaml"]}],
            "files": {
              "greeting.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${fitout.name}\ndata:\n  text: ${fitout.parameters.text}\n"
            }
          }
        },
        {"apiVersion": "fitout.dev/v1alpha1", "kind": "Operand", "metadata": {"name": "greeting"}, "spec": {"blueprint": "greeting"}}
      ]
spec:
  displayName: Fitout
  description: |
    Fitout points images at your mirror or at a patched build, mounts your certificate authorities, and sets your proxy.
    A **PodPolicy** does that for pods that others own. A **Blueprint** packages software, and an **Operand** installs it.
    A shared change reaches a few workloads at a time, and a bad one stops at those.

    Install it in the namespace `fitout-system`. From there it serves the whole cluster.
  keywords: [air-gap, mirror, certificates, proxy]
  maturity: alpha
  # Before OpenShift 4.20, OLM refuses a bundle that holds a ConsolePlugin.
  minKubeVersion: 1.33.0
  provider: {name: Fitout}
  # In any other mode, OLM would widen the rights in Fitout's own namespace, such as reading Secrets, to others.
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: false}
