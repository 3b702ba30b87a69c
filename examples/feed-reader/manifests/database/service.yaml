apiVersion: v1
kind: Service
metadata:
  name: ${fitout.values.database}
spec:
  selector: {app: "${fitout.values.database}"}
  ports: [{name: postgres, port: 5432}]
