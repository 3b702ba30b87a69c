apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${fitout.values.database}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "${fitout.parameters.storage}"}
