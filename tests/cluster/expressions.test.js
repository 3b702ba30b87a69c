// An expression gives the same result in Fitout as in a ValidatingAdmissionPolicy, or fails in both.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { fitout } from '../hosts/hosts.js';
import { LIBRARIES, MISSING } from './expression-cases.js';
import { ControlPlane } from './harness/control-plane.js';
import { eventually } from './harness/processes.js';

/** The server evaluates all of a policy's messages for each request. */
const BATCH = 40;
const [SAME, FAILS] = ['is the same', 'fails'];

let plane;
before(async () => (plane = await ControlPlane.borrow({ controllerManager: false })));
after(() => plane?.stop());

/** Gives `{ type, value }` or `{ fault }` for each. One run has a Blueprint and an Operand for each expression. */
function askFitout(expressions) {
  if (expressions.length > BATCH)
    return [...askFitout(expressions.slice(0, BATCH)), ...askFitout(expressions.slice(BATCH))];
  const documents = expressions.flatMap((expression, index) => {
    const [apiVersion, name] = ['fitout.dev/v1alpha1', `case-${index}`];
    const values = [{ name: 'it', expression: `[${expression}].map(it, [type(it), it])[0]` }];
    const spec = { allowedNamespaces: ['*'], components: [{ name: 'main', oneOf: 'empty' }], values };
    return [
      { apiVersion, kind: 'Blueprint', metadata: { name }, spec },
      { apiVersion, kind: 'Operand', metadata: { name, namespace: 'default' }, spec: { blueprint: name } },
    ];
  });
  const input = documents.map((document) => JSON.stringify(document)).join('\n---\n');
  const { stdout, stderr } = fitout(['explain', '-o', 'json', '-'], input);
  assert.ok(stdout, stderr);
  const { operands, diagnostics } = JSON.parse(stdout);
  return expressions.map((_, index) => {
    // Each case takes four lines.
    const fault = diagnostics.find(({ line }) => line === 4 * index + 1);
    if (fault) return { fault };
    const [type, value] = JSON.parse(operands.find(({ name }) => name === `case-${index}`).values[0].value);
    return { type, value };
  });
}

/** The server wants the items of a literal to have one type. */
function literal(value) {
  if (Array.isArray(value)) return `dyn([${value.map(literal).join(', ')}])`;
  if (value === null || typeof value !== 'object') return `dyn(${JSON.stringify(value)})`;
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${literal(item)}`);
  return `dyn({${entries.join(', ')}})`;
}

/**
 * Stores a policy that refuses the ConfigMap `case-N` with the Nth message. It is written straight into etcd, because
 * the server takes its newest libraries only from stored policies, and would refuse a policy with one type error.
 */
async function storePolicy(name, messages) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = (kind) => ({ name, uid: `${kind}-${name}`, generation: 1 });
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  await plane.store(`validatingadmissionpolicies/${name}`, {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata: metadata('policy'),
    spec: {
      matchConstraints: { resourceRules, objectSelector: { matchLabels: { policy: name } } },
      validations: messages.map((message, index) => ({
        expression: `object.metadata.name != 'case-${index}'`,
        messageExpression: `object.metadata.name != 'case-${index}' ? '' : ${message}`,
        // The server falls back to this when the expression fails.
        message: FAILS,
      })),
    },
  });
  await plane.store(`validatingadmissionpolicybindings/${name}`, {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: metadata('binding'),
    spec: { policyName: name, validationActions: ['Deny'] },
  });
}

/** Gives the text of each expression, or FAILS. */
async function askServer(title, messages) {
  const policyOf = (index) => `${title}-${Math.floor(index / BATCH)}`;
  for (let start = 0; start < messages.length; start += BATCH) {
    await storePolicy(policyOf(start), messages.slice(start, start + BATCH));
  }
  const answers = [];
  for (const index of messages.keys()) {
    const metadata = { name: `case-${index % BATCH}`, labels: { policy: policyOf(index) } };
    const refusal = await eventually(async () => {
      const answer = await plane.request('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', { metadata });
      return answer.status === 422 && JSON.parse(answer.text).message;
    });
    answers.push(refusal.split('denied request: ')[1]);
  }
  return answers;
}

/** The server has no JSON of its own, so it is the one that compares. */
function comparison(expression, { type, value, fault }) {
  if (fault) return `[dyn(${expression})].map(it, 'gives a %s'.format([type(it)]))[0]`;
  const isSame = `it == ${literal(value)} && '%s'.format([type(it)]) == '${type}'`;
  return `[dyn(${expression})].map(it, ${isSame} ? '${SAME}' : 'gives %s'.format([[it]]))[0]`;
}

for (const [library, expressions] of Object.entries(LIBRARIES)) {
  test(`${library}: ${expressions.length} expressions agree with the API server`, async (t) => {
    const results = askFitout(expressions);
    const answers = await askServer(
      library,
      expressions.map((expression, index) => comparison(expression, results[index])),
    );
    const differences = expressions.flatMap((expression, index) => {
      const { value, fault } = results[index];
      // A mistyped case would fail on both sides, and prove nothing.
      const agrees = fault ? fault.code === 'expression-failed' && answers[index] === FAILS : answers[index] === SAME;
      if (agrees) return [];
      return `${expression}\n  Fitout: ${fault?.message ?? JSON.stringify(value)}\n  server: ${answers[index]}`;
    });
    assert.ok(differences.length === 0, differences.join('\n'));
    t.diagnostic(`${answers.filter((answer) => answer === FAILS).length} of them fail on both sides`);
  });
}

test('what only Kubernetes has gives an error that names it', async () => {
  const results = askFitout(MISSING.map(([expression]) => expression));
  // A message may not use `authorizer`, so the server is not asked about that.
  const asked = MISSING.map(([expression]) => expression).filter((expression) => !expression.includes('authorizer'));
  const answers = await askServer(
    'missing',
    asked.map((expression) => comparison(expression, { fault: true })),
  );
  for (const [index, expression] of asked.entries()) assert.match(answers[index], /^gives a /, expression);
  for (const [index, [expression, named]] of MISSING.entries()) {
    assert.ok(results[index].fault?.message.includes(named), `${expression}: ${JSON.stringify(results[index])}`);
  }
});
