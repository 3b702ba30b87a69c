// The shipped health checks, each run by an engine of its language.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { root, toolIn } from '../../scripts/lib/tools.js';
import { crd } from '../cluster/harness/objects.js';
import { eventually } from '../cluster/harness/processes.js';

const read = (tool) => load(readFileSync(join(root, 'integrations', tool, 'health.yaml'), 'utf8'));

function toLua(value) {
  if (value === null) return 'nil';
  if (typeof value === 'string') return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join('')}"`;
  if (Array.isArray(value)) return `{${value.map(toLua).join()}}`;
  if (typeof value !== 'object') return String(value);
  return `{${Object.entries(value).map(([key, field]) => `[${toLua(key)}] = ${toLua(field)}`)}}`;
}

/** Gives `{ status, message }`. As in Argo CD, the script has no library but the base and `table`. */
export function argoHealth(resource) {
  const script = read('argocd').data[`resource.customizations.health.fitout.dev_${resource.kind}`];
  const input = `
    getmetatable("").__index = nil
    string, math, io, os, debug = nil
    obj = ${toLua(resource)}
    local health = assert(loadstring(${toLua(script)}))()
    print(health.status .. "\\n" .. health.message)`;
  const [status, message] = execFileSync(toolIn('lua', 'lua'), ['-'], { input, encoding: 'utf8' }).split('\n');
  return { status, message };
}

/** In Flux's order. The first that is true gives the result. */
const RESULTS = { inProgress: 'InProgress', failed: 'Failed', current: 'Current' };
const SAMPLES = '/apis/example.com/v1/samples?dryRun=All';

/** Has the API server evaluate Flux's expressions: it refuses a Sample, with the result as its reason. */
export async function installFluxHealth(plane) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const rule = { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['samples'] };
  const validations = read('flux').spec.healthCheckExprs.flatMap((check) =>
    Object.entries(RESULTS).map(([field, result]) => ({
      expression: `object.of.apiVersion != '${check.apiVersion}' || object.of.kind != '${check.kind}' ||
        [object.of.metadata].all(metadata, [object.of.status].all(status, !(${check[field]})))`,
      message: `Flux says ${result}`,
    })),
  );
  validations.push({ expression: 'false', message: 'Flux says InProgress' });
  const policies = {
    ValidatingAdmissionPolicy: { matchConstraints: { resourceRules: [rule] }, validations },
    ValidatingAdmissionPolicyBinding: { policyName: 'flux', validationActions: ['Deny'] },
  };
  await plane.apply([
    crd('example.com', 'Sample', 'Cluster'),
    ...Object.entries(policies).map(([kind, spec]) => ({ apiVersion, kind, metadata: { name: 'flux' }, spec })),
  ]);
  await eventually(async () => (await fluxHealth(plane, { apiVersion: 'v1' })) === 'InProgress');
}

/** Gives the result, or else the server's whole answer, as when an expression cannot be evaluated. */
export async function fluxHealth(plane, resource) {
  const sample = { apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name: 'sample' }, of: resource };
  const { text } = await plane.request('POST', SAMPLES, sample);
  return /denied request: Flux says (\w+)/.exec(text)?.[1] ?? text;
}
