apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ${fitout.name}-ingress
  labels:
    app.kubernetes.io/instance: ${fitout.name}
    app.kubernetes.io/managed-by: llama-stack-operator
spec:
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: ${fitout.name}-service
                port:
                  number: ${fitout.values.port}
