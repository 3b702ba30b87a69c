apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ${fitout.values.database}
spec:
  serviceName: ${fitout.values.database}
  selector:
    matchLabels: {app: "${fitout.values.database}"}
  template:
    metadata:
      labels: {app: "${fitout.values.database}"}
    spec:
      containers:
        - name: postgres
          image: postgres
          env:
            - {name: POSTGRESQL_DATABASE, value: miniflux}
            - {name: POSTGRESQL_USER, value: miniflux}
            - name: POSTGRESQL_PASSWORD
              valueFrom:
                secretKeyRef: {name: "${fitout.name}-passwords", key: database}
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1]}
          volumeMounts: [{name: data, mountPath: /var/lib/pgsql/data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: "${fitout.values.database}"}
