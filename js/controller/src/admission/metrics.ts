import type { Families } from '../metrics.ts';

export const FAMILIES: Families = {
  counter: ['fitout_admission_reviews_total', 'Reviews of pods, by how they ended.', 'policy', 'result'],
  histogram: ['fitout_admission_review_duration_seconds', 'How long reviews take.'],
  buckets: [0.0005, 0.001, 0.002, 0.005, 0.02, 0.1, 1],
  gauges: [
    ['fitout_policy_workloads', 'Selected workloads, by state.', 'policy', 'state'],
    ['fitout_policy_stalled', 'Whether an edit is broken or a rollout has failed.', 'policy'],
    ['fitout_policy_webhook_unreachable', 'Whether the API server fails to reach the webhook.', 'policy'],
    ['fitout_policy_unfitted_pods', 'Running pods that were admitted unfitted.', 'policy'],
    ['fitout_policy_unused_overrides', 'Overrides that match no selected pod.', 'policy'],
    ['fitout_policy_certificate_expiry_timestamp_seconds', "When the bundle's next certificate expires.", 'policy'],
  ],
};
