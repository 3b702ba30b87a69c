// The shipped alerts, run by Prometheus' own evaluator.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { read } from '../../scripts/lib/manifests.js';
import { toolsDir, which } from '../../scripts/lib/tools.js';

export const [{ spec: RULE_FILE }] = read('monitoring/alerts.yaml');
export const RULES = RULE_FILE.groups.flatMap(({ rules }) => rules);

/** Runs it in a folder that has `rules.json` and these files, and fails if it does. */
export function promtool(args, files = {}) {
  const program = which('promtool', [join(toolsDir, 'promtool/usr/bin')]) ?? which('promtool');
  assert.ok(program, 'promtool is missing: run `npm run setup`');
  const cwd = mkdtempSync(join(tmpdir(), 'fitout-alerts-'));
  try {
    for (const [name, content] of Object.entries({ 'rules.json': RULE_FILE, ...files }))
      writeFileSync(join(cwd, name), JSON.stringify(content));
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8' });
    assert.equal(status, 0, stdout + stderr);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** `series` gives each its values, one a minute, in promtool's notation. `checks` are the rest of one of its tests. */
export function testRules(series, checks) {
  const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
  const tests = [{ interval: '1m', input_series, ...checks }];
  promtool(['test', 'rules', 'test.json'], { 'test.json': { rule_files: ['rules.json'], tests } });
}

/** `expected` gives for some minutes all that fire then, each as its name and the job, policy or Blueprint that it is for. */
export function assertFiring(series, expected) {
  const subjects = 'label_join(ALERTS{alertstate="firing"}, "of", "", "job", "policy", "blueprint")';
  const promql_expr_test = Object.entries(expected).map(([minute, alerts]) => ({
    expr: `count by (alertname, of) (${subjects})`,
    eval_time: `${minute}m`,
    exp_samples: alerts
      .map((alert) => alert.split(' '))
      .map(([name, of]) => ({ labels: `{alertname="${name}"${of ? `, of="${of}"` : ''}}`, value: 1 })),
  }));
  testRules(series, { promql_expr_test });
}
