# docs/alerts.md says what to do for each. No rule names a namespace, so they work wherever Fitout is installed.
# Each drops the pod's labels, so that a new leader does not start an alert's wait again.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: fitout
  namespace: fitout-system
spec:
  groups:
    - name: fitout
      rules:
        # Either program may be left out, so one is missed only if it has been a target within a day.
        - alert: FitoutDown
          expr: |
            group by (namespace, job) (max_over_time(up{job=~"fitout-(controller|admission)"}[1d]))
            unless max by (namespace, job) (fitout_leader) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.job }} has no leader that answers."
            description: "Nothing is rolled out or checked. See `kubectl -n {{ $labels.namespace }} describe pods -l app.kubernetes.io/name={{ $labels.job }}`."

        - alert: FitoutNotScraped
          expr: |
            absent(up{job=~"fitout-(controller|admission)"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Prometheus has no target of Fitout.
            description: Check that Fitout has pods, and that Prometheus selects the ServiceMonitor `fitout`.

        - alert: FitoutWebhookUnreachable
          expr: |
            max by (namespace) (fitout_policy_webhook_unreachable) == 1
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The API server does not reach Fitout's webhook.
            description: New pods are not fitted, or are refused. `kubectl describe podpolicies` shows the API server's words.

        - alert: FitoutUnfittedPods
          expr: |
            max by (namespace, policy) (fitout_policy_unfitted_pods) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "Pods run without what PodPolicy {{ $labels.policy }} gives: {{ $value }}."
            description: "`kubectl get podpolicy {{ $labels.policy }} -o yaml` lists their workloads under `status.outdated`."

        - alert: FitoutRolloutStopped
          expr: |
            max by (namespace, blueprint) (fitout_rollout_stopped) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "A shared change has failed in an Operand of Blueprint {{ $labels.blueprint }}, and goes no further."
            description: Revert the change, or correct it. `kubectl get operands -A` shows which are not ready.

        - alert: FitoutRolloutStopped
          expr: |
            max by (namespace, policy) (fitout_policy_workloads{state="failed"}) > 0
            and max by (namespace, policy) (fitout_policy_stalled) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "A change to PodPolicy {{ $labels.policy }} has failed in a workload, and goes no further."
            description: "Revert the change, or correct it. `kubectl describe podpolicy {{ $labels.policy }}` names the workload."

        - alert: FitoutPolicyStalled
          expr: |
            max by (namespace, policy) (fitout_policy_stalled) == 1
            unless max by (namespace, policy) (fitout_policy_workloads{state="failed"}) > 0
            unless max by (namespace, policy) (fitout_policy_webhook_unreachable) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "PodPolicy {{ $labels.policy }} is stalled, and pods get its last good revision."
            description: "`kubectl describe podpolicy {{ $labels.policy }}` shows each fault with its fix."

        - alert: FitoutOperandsStalled
          expr: |
            max by (namespace, blueprint) (fitout_operands{state="blocked"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Operands of Blueprint {{ $labels.blueprint }} are stalled: {{ $value }}."
            description: They get no change, not even a hot-fix. `kubectl get operands -A` shows the reasons.

        - alert: FitoutCAExpiring
          expr: |
            min by (namespace, policy) (fitout_policy_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "A CA of PodPolicy {{ $labels.policy }} expires in {{ $value | humanizeDuration }}."
            description: Add its successor to the bundle, move your servers to it, and remove the old one.

        # A thousand Operands may share one CA, so they share one alert.
        - alert: FitoutCAExpiring
          expr: |
            min by (namespace) (fitout_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "A CA that Operands trust expires in {{ $value | humanizeDuration }}."
            description: The query `bottomk(10, fitout_certificate_expiry_timestamp_seconds)` names them.
