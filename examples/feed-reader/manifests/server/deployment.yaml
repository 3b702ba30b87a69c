apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${fitout.name}
spec:
  replicas: ${fitout.parameters.replicas}
  selector:
    matchLabels: {app: "${fitout.name}"}
  template:
    metadata:
      labels: {app: "${fitout.name}"}
    spec:
      containers:
        - name: miniflux
          image: miniflux
          env:
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: "${fitout.name}-passwords", key: database}
            - {name: DATABASE_URL, value: "host=${fitout.values.database} user=miniflux dbname=miniflux sslmode=disable"}
            - {name: BASE_URL, value: "https://${fitout.parameters.host}"}
            - {name: CREATE_ADMIN, value: "1"}
            - {name: ADMIN_USERNAME, value: admin}
            - name: ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: "${fitout.name}-passwords", key: admin}
          ports: [{name: http, containerPort: 8080}]
          readinessProbe:
            httpGet: {path: /healthcheck, port: http}
