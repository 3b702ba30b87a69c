# Written by `npm run chart`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout
  namespace: fitout-system
spec:
  groups:
    - name: fitout
      rules:
        - alert: FitoutDown
          annotations:
            description: Nothing is rolled out or checked. See `kubectl -n {{ $labels.namespace }} describe pods -l app.kubernetes.io/name={{ $labels.job }}`.
            summary: '{{ $labels.job }} has no leader that answers.'
          expr: |
            group by (namespace, job) (max_over_time(up{job=~"fitout-(controller|admission)"}[1d]))
            unless max by (namespace, job) (fitout_leader) == 1
          for: 5m
          labels:
            severity: critical
        - alert: FitoutNotScraped
          annotations:
            description: Check that Fitout has pods, and that Prometheus selects the ServiceMonitor `fitout`.
            summary: Prometheus has no target of Fitout.
          expr: |
            absent(up{job=~"fitout-(controller|admission)"})
          for: 15m
          labels:
            severity: warning
        - alert: FitoutWebhookUnreachable
          annotations:
            description: New pods are not fitted, or are refused. `kubectl describe podpolicies` shows the API server's words.
            summary: The API server does not reach Fitout's webhook.
          expr: |
            max by (namespace) (fitout_policy_webhook_unreachable) == 1
          for: 2m
          labels:
            severity: critical
        - alert: FitoutUnfittedPods
          annotations:
            description: '`kubectl get podpolicy {{ $labels.policy }} -o yaml` lists their workloads under `status.outdated`.'
            summary: 'Pods run without what PodPolicy {{ $labels.policy }} gives: {{ $value }}.'
          expr: |
            max by (namespace, policy) (fitout_policy_unfitted_pods) > 0
          for: 1h
          labels:
            severity: warning
        - alert: FitoutRolloutStopped
          annotations:
            description: Revert the change, or correct it. `kubectl get operands -A` shows which are not ready.
            summary: A shared change has failed in an Operand of Blueprint {{ $labels.blueprint }}, and goes no further.
          expr: |
            max by (namespace, blueprint) (fitout_rollout_stopped) == 1
          for: 5m
          labels:
            severity: warning
        - alert: FitoutRolloutStopped
          annotations:
            description: Revert the change, or correct it. `kubectl describe podpolicy {{ $labels.policy }}` names the workload.
            summary: A change to PodPolicy {{ $labels.policy }} has failed in a workload, and goes no further.
          expr: |
            max by (namespace, policy) (fitout_policy_workloads{state="failed"}) > 0
            and max by (namespace, policy) (fitout_policy_stalled) == 1
          for: 5m
          labels:
            severity: warning
        - alert: FitoutPolicyStalled
          annotations:
            description: '`kubectl describe podpolicy {{ $labels.policy }}` shows each fault with its fix.'
            summary: PodPolicy {{ $labels.policy }} is stalled, and pods get its last good revision.
          expr: |
            max by (namespace, policy) (fitout_policy_stalled) == 1
            unless max by (namespace, policy) (fitout_policy_workloads{state="failed"}) > 0
            unless max by (namespace, policy) (fitout_policy_webhook_unreachable) == 1
          for: 15m
          labels:
            severity: warning
        - alert: FitoutOperandsStalled
          annotations:
            description: They get no change, not even a hot-fix. `kubectl get operands -A` shows the reasons.
            summary: 'Operands of Blueprint {{ $labels.blueprint }} are stalled: {{ $value }}.'
          expr: |
            max by (namespace, blueprint) (fitout_operands{state="blocked"}) > 0
          for: 15m
          labels:
            severity: warning
        - alert: FitoutCAExpiring
          annotations:
            description: Add its successor to the bundle, move your servers to it, and remove the old one.
            summary: A CA of PodPolicy {{ $labels.policy }} expires in {{ $value | humanizeDuration }}.
          expr: |
            min by (namespace, policy) (fitout_policy_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 15m
          labels:
            severity: warning
        - alert: FitoutCAExpiring
          annotations:
            description: The query `bottomk(10, fitout_certificate_expiry_timestamp_seconds)` names them.
            summary: A CA that Operands trust expires in {{ $value | humanizeDuration }}.
          expr: |
            min by (namespace) (fitout_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 15m
          labels:
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app.kubernetes.io/part-of: fitout
  name: fitout
  namespace: fitout-system
spec:
  endpoints:
    - interval: 30s
      port: metrics
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values:
          - fitout-controller
          - fitout-admission
