# A patch for each Flux Kustomization that applies Blueprints, Operands or PodPolicies. It needs Flux 2.5 or later.
# What is neither failed nor current is in progress.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: fitout
spec:
  # Without this, or `healthChecks`, Flux evaluates no expression.
  wait: true
  healthCheckExprs:
    - apiVersion: fitout.dev/v1alpha1
      kind: Operand
      inProgress: status.observedGeneration != metadata.generation || !has(status.conditions)
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: fitout.dev/v1alpha1
      kind: PodPolicy
      inProgress: status.observedGeneration != metadata.generation || !has(status.conditions)
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    # An Operand's own fault leaves its Blueprint current, or a Kustomization that depends on it could never bring the fix.
    - apiVersion: fitout.dev/v1alpha1
      kind: Blueprint
      inProgress: status.observedGeneration != metadata.generation || !has(status.conditions)
      failed: >-
        status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True') ||
        has(status.rollout) && status.rollout.state == 'Stopped'
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        (!has(status.rollout) || status.rollout.state in ['Complete', 'Stalled'])
