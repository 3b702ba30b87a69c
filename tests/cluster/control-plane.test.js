// What the other tests take for granted of the harness's API server.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ControlPlane } from './harness/control-plane.js';
import { collectionOf, configMap, crd, object, pathOf } from './harness/objects.js';
import { eventually } from './harness/processes.js';

test('a watch with no resourceVersion starts, even if another kind has changed since', async (t) => {
  const plane = await ControlPlane.borrow({ controllerManager: false });
  t.after(() => plane.stop());
  const namespace = '/api/v1/namespaces/kube-system';
  await plane.call('POST', `${namespace}/configmaps`, configMap('quiet', {}));
  await plane.call('POST', `${namespace}/secrets`, { metadata: { name: 'later' } });
  const query = 'watch=true&fieldSelector=metadata.name=quiet&timeoutSeconds=5';
  const { text } = await plane.request('GET', `${namespace}/configmaps?${query}`);
  assert.equal(JSON.parse(text).type, 'ADDED', text);
});

test('restoring a snapshot undoes what was created, changed and deleted since, in the caches too', async (t) => {
  const plane = await ControlPlane.borrow({ controllerManager: false });
  t.after(() => plane.stop());
  const cached = async () => {
    const { items } = await plane.get(`${collectionOf('ConfigMap')}?resourceVersion=0&labelSelector=mine`);
    return items.map(({ metadata, data }) => [metadata.name, metadata.uid, data]).sort();
  };
  const mine = (key, value) => configMap(key, { value }, { mine: 'true' });
  await plane.apply([mine('default/changed', 'old'), mine('default/deleted', 'old')]);
  const earlier = await eventually(async () => (await cached()).length === 2 && cached());
  const snapshot = await plane.snapshot();

  await plane.apply([mine('default/changed', 'new'), object('Namespace', 'later'), mine('later/created', 'new')]);
  await plane.apply([
    crd('example.com', 'Later'),
    { apiVersion: 'example.com/v1', kind: 'Later', metadata: { name: 'a' } },
  ]);
  await plane.call('DELETE', pathOf('ConfigMap', 'default/deleted'));
  await plane.restore(snapshot);

  assert.deepEqual(await cached(), earlier);
  assert.equal(await plane.get(pathOf('Namespace', 'later')), undefined);
  assert.ok(!(await plane.get('/apis')).groups.some(({ name }) => name === 'example.com'));
});
