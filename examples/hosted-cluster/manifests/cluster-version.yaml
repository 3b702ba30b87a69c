# This ClusterVersion is for the hosted cluster's own API server. As an object here, it would replace the host's.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${fitout.name}-cluster-version
data:
  cluster-version.yaml: |
    apiVersion: config.openshift.io/v1
    kind: ClusterVersion
    metadata:
      name: version
    spec:
      clusterID: ${fitout.parameters.clusterID}
      capabilities:
        # A ClusterVersion cannot disable anything, so it starts from nothing and lists the rest.
        baselineCapabilitySet: None
        additionalEnabledCapabilities: ${fitout.capabilities}
