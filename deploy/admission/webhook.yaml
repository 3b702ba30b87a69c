# fitout-admission fills these two in. It may create neither, so deleting them removes the webhook for good.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: fitout-admission
---
apiVersion: v1
kind: Secret
metadata:
  name: fitout-admission-tls
  namespace: fitout-system
