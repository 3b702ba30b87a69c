#!/usr/bin/env node
import './memory.ts';
import { Loop } from './loop.ts';
import { type Options, parseOptions, USAGE } from './options.ts';
import { runProgram } from './program.ts';
import { Replica } from './replica.ts';

/** How long passes that have begun may go on after a signal. One that is cut short is finished by the next leader. */
const GRACE = 10_000;

process.exitCode = await runProgram<Options>({
  name: 'fitout-controller',
  usage: USAGE,
  parse: parseOptions,
  families: {
    counter: ['fitout_reconciles_total', 'Passes over an Operand, by how they ended.', 'result'],
    histogram: ['fitout_reconcile_duration_seconds', 'How long passes take.'],
    buckets: [0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    gauges: [
      ['fitout_queue_depth', 'Operands that await or are in a pass.'],
      ['fitout_operands', 'Operands, by Blueprint and state.', 'blueprint', 'state'],
      ['fitout_rollout_stopped', 'Whether an Operand fails with a shared change.', 'blueprint'],
      ['fitout_watch_age_seconds', 'Time since each watch last heard from the server.', 'watch'],
      // The label is not `namespace`, which Prometheus gives the controller's own.
      ['fitout_lapsed_overrides', 'Overrides for an earlier version.', 'operand'],
      ['fitout_certificate_expiry_timestamp_seconds', "When the bundle's next certificate expires.", 'operand'],
    ],
  },
  async run(around, { watchNamespace, resync }) {
    const replica = new Replica(around, [around.name, watchNamespace].filter(Boolean).join('-'));
    await replica.run({
      lead: (term) => new Loop(around, { role: 'controller', watchNamespace, resync }, term),
      isReady: () => replica.election.inContact && (replica.leader?.condition.isReady ?? true),
      async beforeResigning() {
        replica.leader?.announce('stopping');
        await replica.leader?.until(({ hasStopped }) => hasStopped, GRACE);
      },
    });
  },
});
