import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import type { OperandSample } from '../../../pkg/wasm/fitout.js';
import type { Controller } from './controller.ts';
import { addGauge, type Sample } from './gauges.ts';

const STATES = ['ready', 'progressing', 'waiting', 'blocked'] as const;

/** Gauges are read from the leader's own records at each scrape, so nothing that is gone lingers. */
export class Metrics {
  readonly registry = new Registry();
  readonly #reconciles = new Counter({
    name: 'fitout_reconciles_total',
    help: 'Passes over an Operand, by how they ended.',
    labelNames: ['result'],
    registers: [this.registry],
  });
  readonly #durations = new Histogram({
    name: 'fitout_reconcile_duration_seconds',
    help: 'How long passes take.',
    buckets: [0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    registers: [this.registry],
  });

  constructor(private readonly leader: () => Controller | undefined) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    addGauge(this.registry, 'fitout_leader', 'Whether this process holds the Lease.', [], () => [
      [{}, Number(Boolean(leader()))],
    ]);
    addGauge(this.registry, 'fitout_queue_depth', 'Operands that await or are in a pass.', [], () => [
      [{}, leader()?.queue.size ?? 0],
    ]);
    addGauge(this.registry, 'fitout_operands', 'Operands, by Blueprint and state.', ['blueprint', 'state'], () =>
      this.#states(),
    );
    addGauge(
      this.registry,
      'fitout_watch_age_seconds',
      'Time since each watch last heard from the server.',
      ['watch'],
      () => (leader()?.watches.all ?? []).map(({ selection, age }) => [{ watch: selection.name }, age / 1000]),
    );
    this.#perOperand(
      'fitout_lapsed_overrides',
      'Overrides for an earlier version.',
      ({ metrics }) => metrics?.lapsedOverrides,
    );
    this.#perOperand(
      'fitout_certificate_expiry_timestamp_seconds',
      "When the bundle's next certificate expires.",
      ({ metrics }) => (metrics?.nextExpiry === undefined ? undefined : Date.parse(metrics.nextExpiry) / 1000),
    );
  }

  reconciled(result: string, seconds: number): void {
    this.#reconciles.inc({ result });
    this.#durations.observe(seconds);
  }

  get #operands(): OperandSample[] {
    return this.leader()?.samples() ?? [];
  }

  #states(): Sample[] {
    const operands = this.#operands;
    return [...new Set(operands.map(({ blueprint }) => blueprint))].flatMap((blueprint) =>
      STATES.map((state): Sample => {
        const counted = operands.filter(
          (operand) => operand.blueprint === blueprint && operand.metrics?.state === state,
        );
        return [{ blueprint, state }, counted.length];
      }),
    );
  }

  /** The label is not `namespace`, which Prometheus gives the controller's own. */
  #perOperand(name: string, help: string, measure: (sample: OperandSample) => number | undefined): void {
    addGauge(this.registry, name, help, ['operand'], () =>
      this.#operands.flatMap((sample): Sample[] => {
        const value = measure(sample);
        return value === undefined ? [] : [[{ operand: sample.operand }, value]];
      }),
    );
  }
}
