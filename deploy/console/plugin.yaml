apiVersion: console.openshift.io/v1
kind: ConsolePlugin
metadata:
  name: fitout
spec:
  displayName: Fitout
  i18n:
    loadType: Preload
  backend:
    type: Service
    service:
      name: fitout-console-plugin
      namespace: fitout-system
      port: 9443
      basePath: /
