import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { plan } from 'fitout';
import { corpus } from '../../scripts/lib/tools.js';
import { filesOf } from './hosts.js';

function clusterVersion(unmanaged) {
  const overrides = unmanaged.map((id) => {
    const [group, kind, namespace, name] = id.split('/');
    return { group, kind, namespace, name, unmanaged: true };
  });
  const object = {
    apiVersion: 'config.openshift.io/v1',
    kind: 'ClusterVersion',
    metadata: { name: 'version' },
    spec: { overrides },
  };
  return { path: 'cluster-version.json', content: JSON.stringify(object) };
}

const requestFor = (files, inputs) => ({
  files,
  context: inputs.unmanagedOverrides.length > 0 ? [clusterVersion(inputs.unmanagedOverrides)] : [],
  options: {
    profile: inputs.profile,
    featureSet: inputs.featureSet,
    featureGate: inputs.enabledFeatureGates,
    majorVersion: inputs.majorVersion,
    baseline: inputs.baselineCapabilitySet,
    enable: inputs.additionalEnabledCapabilities,
    disable: inputs.disabledCapabilities,
    excludeIdentifier: inputs.excludeIdentifier || undefined,
  },
});

const ids = (objects) => objects.map((object) => object.id).sort();

test("the Wasm selects what OpenShift's own code does", { skip: !corpus && 'FITOUT_CORPUS is not set' }, async (t) => {
  const { scenarios } = JSON.parse(readFileSync(join(corpus, 'payload-expected.json'), 'utf8'));
  const files = filesOf('payload', corpus);
  assert.equal(scenarios.length, 19);

  for (const scenario of scenarios) {
    await t.test(scenario.name, async () => {
      const { operands, diagnostics } = await plan(requestFor(files, scenario.inputs));
      assert.deepEqual(
        diagnostics.filter(({ severity }) => severity === 'error'),
        [],
      );
      const [{ objects, deletions, capabilities }] = operands;
      assert.deepEqual(ids([...objects, ...deletions]), scenario.included);
      assert.deepEqual(ids(deletions), scenario.includedAsDeletions);
      assert.deepEqual(capabilities.enabled, scenario.enabledCapabilities);
    });
  }
});
