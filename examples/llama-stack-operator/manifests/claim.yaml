apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${fitout.name}-pvc
  labels: ${fitout.values.labels}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: ${fitout.values.storageSize}
