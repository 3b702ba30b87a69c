import { Gauge, type Registry } from 'prom-client';

export type Sample = [labels: Record<string, string>, value: number];

/** A gauge that is read afresh at each scrape. */
export function addGauge(
  registry: Registry,
  name: string,
  help: string,
  labelNames: string[],
  samples: () => Sample[],
): void {
  const gauge: Gauge = new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect() {
      gauge.reset();
      for (const [labels, value] of samples()) gauge.set(labels, value);
    },
  });
}
