import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import type { PodPolicyStatus } from '../../../../pkg/wasm/fitout.js';
import { addGauge, type Sample } from '../gauges.ts';

type Status = Partial<PodPolicyStatus>;

/** Every replica counts its reviews. Only the leader gives what the policies' status says, so that sums are right. */
export class Metrics {
  readonly registry = new Registry();
  readonly #reviews = new Counter({
    name: 'fitout_admission_reviews_total',
    help: 'Reviews of pods, by how they ended.',
    labelNames: ['policy', 'result'],
    registers: [this.registry],
  });
  readonly #durations = new Histogram({
    name: 'fitout_admission_review_duration_seconds',
    help: 'How long reviews take.',
    buckets: [0.0005, 0.001, 0.002, 0.005, 0.02, 0.1, 1],
    registers: [this.registry],
  });

  constructor(statuses: ReadonlyMap<string, Status>, isLeader: () => boolean) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    const policies = () => (isLeader() ? [...statuses] : []);
    const perPolicy = (name: string, help: string, measure: (status: Status) => number | undefined) =>
      addGauge(this.registry, `fitout_policy_${name}`, help, ['policy'], () =>
        policies().flatMap(([policy, status]): Sample[] => {
          const value = measure(status);
          return value === undefined ? [] : [[{ policy }, value]];
        }),
      );
    addGauge(this.registry, 'fitout_leader', 'Whether this process holds the Lease.', [], () => [
      [{}, Number(isLeader())],
    ]);
    addGauge(this.registry, 'fitout_policy_workloads', 'Selected workloads, by state.', ['policy', 'state'], () =>
      policies().flatMap(([policy, { workloads = {} }]) =>
        Object.entries<number>({ ...workloads }).map(([state, count]): Sample => [{ policy, state }, count]),
      ),
    );
    perPolicy('stalled', 'Whether an edit is broken or a rollout has failed.', ({ conditions = [] }) =>
      Number(conditions.some(({ type, status }) => type === 'Stalled' && status === 'True')),
    );
    perPolicy('unfitted_pods', 'Running pods that were admitted unfitted.', ({ unfittedPods }) => unfittedPods);
    perPolicy('unused_overrides', 'Overrides that match no selected pod.', (status) => status.unusedOverrides?.length);
    perPolicy('certificate_expiry_timestamp_seconds', "When the bundle's next certificate expires.", ({ bundle }) =>
      bundle?.nextExpiry === undefined ? undefined : Date.parse(bundle.nextExpiry) / 1000,
    );
  }

  reviewed(policy: string, result: string, seconds: number): void {
    this.#reviews.inc({ policy, result });
    this.#durations.observe(seconds);
  }
}
