# It runs once the database is ready, and before the server is created or changed.
apiVersion: batch/v1
kind: Job
metadata:
  name: ${fitout.name}-migration
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: miniflux
          command: [/usr/bin/miniflux, -migrate]
          env:
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: "${fitout.name}-passwords", key: database}
            - {name: DATABASE_URL, value: "host=${fitout.values.database} user=miniflux dbname=miniflux sslmode=disable"}
