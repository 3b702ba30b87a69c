apiVersion: v1
kind: Service
metadata:
  name: ${fitout.name}
spec:
  selector: {app: "${fitout.name}"}
  ports: [{name: http, port: 80, targetPort: http}]
