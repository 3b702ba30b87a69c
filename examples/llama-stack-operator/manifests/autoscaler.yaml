apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ${fitout.name}-hpa
  labels: ${fitout.values.scalingLabels}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "${fitout.name}"}
  minReplicas: ${fitout.values.minReplicas}
  maxReplicas: ${fitout.values.maxReplicas}
  metrics: ${fitout.values.metrics}
