// When each alert fires, and when it does not. tests/cluster/gitops.test.js gives them what the real programs serve.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from '../../scripts/lib/manifests.js';
import { root, tool } from '../../scripts/lib/tools.js';
import { assertFiring, promtool, RULE_FILE, RULES, testRules } from './promtool.js';

const DAY = 86_400;
const target = (program, pod = 'a') => `namespace="tools", job="fitout-${program}", pod="${pod}"`;
const ofPolicy = (name, more = '', pod = 'a') =>
  `fitout_policy_${name}{${target('admission', pod)}, policy="corp"${more}}`;
const ofController = (name, labels) => `fitout_${name}{${target('controller')}, ${labels}}`;
const always = (value) => `${value}x90`;

const replica = (program, pod, up, leader) => ({
  [`up{${target(program, pod)}}`]: up,
  [`fitout_leader{${target(program, pod)}}`]: leader,
});
const ADMISSION = {
  ...replica('admission', 'a', always(1), always(1)),
  ...replica('admission', 'b', always(1), always(0)),
};

const EXPIRY = 'certificate_expiry_timestamp_seconds';
const FAILED = ofPolicy('workloads', ', state="failed"');
const HEALTHY = {
  ...ADMISSION,
  ...replica('controller', 'a', always(1), always(1)),
  [ofPolicy('stalled')]: always(0),
  [ofPolicy('webhook_unreachable')]: always(0),
  [ofPolicy('unfitted_pods')]: always(0),
  [FAILED]: always(0),
  [ofPolicy('workloads', ', state="waiting"')]: always(4),
  [ofPolicy(EXPIRY)]: always(31 * DAY),
  [ofController(EXPIRY, 'operand="a/one"')]: always(31 * DAY),
  [ofController('rollout_stopped', 'blueprint="app"')]: always(0),
  [ofController('operands', 'blueprint="app", state="blocked"')]: always(0),
  [ofController('operands', 'blueprint="app", state="waiting"')]: always(4),
};

test('the rules are valid', () => promtool(['check', 'rules', 'rules.json']));

/** @type {[string, object, object][]} */
const SITUATIONS = [
  ['all is well', {}, { 80: [] }],
  [
    'the controller stops answering',
    replica('controller', 'a', '1x9 0x80', '1x9 stale'),
    { 14: [], 16: ['FitoutDown fitout-controller'] },
  ],
  ['its pod is gone', replica('controller', 'a', '1x9 stale', '1x9 stale'), { 80: ['FitoutDown fitout-controller'] }],
  ['no replica leads', replica('admission', 'a', always(1), always(0)), { 6: ['FitoutDown fitout-admission'] }],
  ['a standby is down', replica('admission', 'b', always(0), 'stale'), { 80: [] }],
  [
    'the webhook is unreachable for ten minutes',
    { [ofPolicy('webhook_unreachable')]: '1x9 0x80', [ofPolicy('stalled')]: '1x9 0x80' },
    { 1: [], 3: ['FitoutWebhookUnreachable'], 11: [] },
  ],
  [
    'it stays unreachable',
    { [ofPolicy('webhook_unreachable')]: always(1), [ofPolicy('stalled')]: always(1) },
    { 80: ['FitoutWebhookUnreachable'] },
  ],
  [
    'pods stay unfitted while the leader changes',
    { [ofPolicy('unfitted_pods')]: '3x29 stale', [ofPolicy('unfitted_pods', '', 'b')]: '_x30 3x60' },
    { 59: [], 61: ['FitoutUnfittedPods corp'] },
  ],
  [
    "a policy's change fails in a workload",
    { [FAILED]: always(1), [ofPolicy('stalled')]: always(1) },
    { 4: [], 80: ['FitoutRolloutStopped corp'] },
  ],
  ['a workload was broken before the change', { [FAILED]: always(1) }, { 80: [] }],
  ["a policy's edit is broken", { [ofPolicy('stalled')]: always(1) }, { 14: [], 16: ['FitoutPolicyStalled corp'] }],
  [
    'a shared change fails in an Operand',
    { [ofController('rollout_stopped', 'blueprint="app"')]: always(1) },
    { 4: [], 6: ['FitoutRolloutStopped app'] },
  ],
  [
    'Operands are blocked',
    { [ofController('operands', 'blueprint="app", state="blocked"')]: always(2) },
    { 14: [], 16: ['FitoutOperandsStalled app'] },
  ],
  [
    "a policy's CA comes within 30 days of its end",
    { [ofPolicy(EXPIRY)]: always(30 * DAY + 1800) },
    { 40: [], 50: ['FitoutCAExpiring corp'] },
  ],
  [
    'several Operands have such a CA',
    Object.fromEntries(['b', 'c'].map((it) => [ofController(EXPIRY, `operand="${it}/one"`), always(DAY)])),
    { 16: ['FitoutCAExpiring'] },
  ],
];

for (const [situation, series, expected] of SITUATIONS) {
  test(`the alerts when ${situation}`, () => assertFiring({ ...HEALTHY, ...series }, expected));
}

test('a program that was never installed is not missed, unless both are', () => {
  assertFiring(ADMISSION, { 80: [] });
  assertFiring({ 'up{job="other"}': always(1) }, { 14: [], 16: ['FitoutNotScraped'] });
});

test('an alert says which policy it is for, and how much time is left', () => {
  const exp_labels = { namespace: 'tools', policy: 'corp', severity: 'warning' };
  const exp_annotations = {
    summary: 'A CA of PodPolicy corp expires in 9d 23h 0m 0s.',
    description: 'Add its successor to the bundle, move your servers to it, and remove the old one.',
  };
  testRules(
    { [ofPolicy(EXPIRY)]: always(10 * DAY) },
    {
      alert_rule_test: [
        { eval_time: '1h', alertname: 'FitoutCAExpiring', exp_alerts: [{ exp_labels, exp_annotations }] },
      ],
    },
  );
});

test('in another namespace, the chart has the same rules, and its monitor finds both programs', () => {
  const args = ['template', 'fitout', join(root, 'deploy/chart'), '--namespace=tools'];
  const parts = '--set=monitoring.enabled=true,console.enabled=true';
  const objects = parse(execFileSync(tool('helm'), [...args, parts], { encoding: 'utf8' }));
  const all = (kind) => objects.filter((it) => it.kind === kind && it.metadata.namespace === 'tools');
  assert.deepEqual(all('PrometheusRule')[0].spec, RULE_FILE);
  assert.doesNotMatch(JSON.stringify(RULE_FILE), /fitout-system/);

  const { selector, jobLabel, endpoints } = all('ServiceMonitor')[0].spec;
  const [{ key, values }] = selector.matchExpressions;
  const services = all('Service').filter(({ metadata }) => values.includes(metadata.labels[key]));
  const jobs = services.map(({ metadata }) => metadata.labels[jobLabel]);
  assert.deepEqual(jobs.sort(), ['fitout-admission', 'fitout-controller']);
  for (const { spec } of services) {
    const selects = (kind, field) =>
      all(kind).find((it) => it.spec[field].matchLabels[key] === spec.selector[key]).spec;
    const [{ ports, args: flags }] = selects('Deployment', 'selector').template.spec.containers;
    const { targetPort } = spec.ports.find(({ name }) => name === endpoints[0].port);
    const { containerPort } = ports.find(({ name }) => name === targetPort);
    assert.ok(flags.includes(`--listen=:${containerPort}`));
    const opened = selects('NetworkPolicy', 'podSelector').ingress.flatMap((rule) => rule.ports);
    assert.ok(opened.some(({ port }) => port === containerPort));
  }
});

test('the manual says what to do for each alert, and for no other', () => {
  const page = readFileSync(join(root, 'docs/alerts.md'), 'utf8');
  assert.deepEqual(
    [...page.matchAll(/^## (Fitout\w+)$/gm)].map(([, name]) => name),
    [...new Set(RULES.map(({ alert }) => alert))],
  );
});
