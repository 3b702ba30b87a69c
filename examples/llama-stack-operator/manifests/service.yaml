apiVersion: v1
kind: Service
metadata:
  name: ${fitout.name}-service
  labels: ${fitout.values.labels}
spec:
  selector: ${fitout.values.selector}
  ports:
    - name: http
      port: ${fitout.values.port}
      targetPort: ${fitout.values.port}
