apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ${fitout.name}-pdb
  labels: ${fitout.values.scalingLabels}
spec: ${fitout.values.budget}
