# The part of `kubectl get infrastructure cluster -o yaml` that matters here.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  platformStatus:
    type: AWS
