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
