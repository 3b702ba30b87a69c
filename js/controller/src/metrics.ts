import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Sample } from '../../../pkg/wasm/fitout.js';

/** A name, a help text, and the names of the labels. */
type Family = [name: string, help: string, ...labelNames: string[]];

export interface Families {
  /** The work that a program counts and times: passes, or reviews. */
  counter: Family;
  histogram: Family;
  buckets: number[];
  gauges: Family[];
}

/** Gauges are read afresh at each scrape, so nothing that is gone lingers. */
export class Metrics {
  readonly registry = new Registry();
  readonly #counter: Counter;
  readonly #histogram: Histogram;
  readonly #gauges: Map<string, Gauge>;

  constructor({ counter, histogram, buckets, gauges }: Families) {
    const settings = ([name, help, ...labelNames]: Family) => ({ name, help, labelNames, registers: [this.registry] });
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    this.#counter = new Counter(settings(counter));
    this.#histogram = new Histogram({ ...settings(histogram), buckets });
    const all: Family[] = [['fitout_leader', 'Whether this process holds the Lease.'], ...gauges];
    this.#gauges = new Map(all.map((family) => [family[0], new Gauge(settings(family))]));
  }

  count(labels: Record<string, string>, seconds: number): void {
    this.#counter.inc(labels);
    this.#histogram.observe(seconds);
  }

  scrape(samples: Sample[]): Promise<string> {
    for (const gauge of this.#gauges.values()) gauge.reset();
    for (const { gauge, labels, value } of samples)
      this.#gauges
        .get(gauge)
        ?.labels(...labels)
        .set(value);
    return this.registry.metrics();
  }
}
