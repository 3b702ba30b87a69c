// What the other tests take for granted of the harness's API server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ControlPlane } from './harness/control-plane.js';
import { configMap } from './harness/objects.js';

test('a watch with no resourceVersion starts, even if another kind has changed since', async (t) => {
  const plane = await ControlPlane.start({ controllerManager: false });
  t.after(() => plane.stop());
  const namespace = '/api/v1/namespaces/kube-system';
  await plane.call('POST', `${namespace}/configmaps`, configMap('quiet', {}));
  await plane.call('POST', `${namespace}/secrets`, { metadata: { name: 'later' } });
  const query = 'watch=true&fieldSelector=metadata.name=quiet&timeoutSeconds=5';
  const { text } = await plane.request('GET', `${namespace}/configmaps?${query}`);
  assert.equal(JSON.parse(text).type, 'ADDED', text);
});
