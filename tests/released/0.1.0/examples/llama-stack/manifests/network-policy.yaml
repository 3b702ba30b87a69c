apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ${fitout.name}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: llama-stack
      app.kubernetes.io/instance: ${fitout.name}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {} # this namespace only
      ports:
        - {protocol: TCP, port: 8321}
