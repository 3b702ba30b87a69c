apiVersion: v1
kind: Secret
metadata:
  name: ${fitout.name}-passwords
  annotations:
    fitout.dev/generate: database,admin
