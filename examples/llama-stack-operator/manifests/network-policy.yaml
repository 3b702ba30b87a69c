apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ${fitout.name}-network-policy
  labels: ${fitout.values.labels}
spec:
  podSelector:
    matchLabels: ${fitout.values.selector}
  policyTypes: [Ingress]
  ingress:
    - from: ${fitout.values.peers}
      ports:
        - protocol: TCP
          port: ${fitout.values.port}
