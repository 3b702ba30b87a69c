apiVersion: v1
kind: Service
metadata:
  name: ${fitout.name}
spec:
  selector:
    app.kubernetes.io/name: llama-stack
    app.kubernetes.io/instance: ${fitout.name}
  ports:
    - name: http
      port: 8321
      targetPort: http
