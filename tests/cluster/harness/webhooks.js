// Other parties in the path of a pod.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import * as site from '../../registry/site.js';
import { object } from './objects.js';

/** A webhook that runs after Fitout's, in the namespaces of this policy. `patchOf` is given each pod. */
export async function laterWebhook(t, world, policy, patchOf) {
  const identity = site.makeCertificate('injector', '-addext', 'subjectAltName=IP:127.0.0.1');
  const inject = async (request, response) => {
    const { request: asked, ...review } = await json(request);
    const patch = btoa(JSON.stringify(patchOf(asked.object)));
    const answer = { uid: asked.uid, allowed: true, patchType: 'JSONPatch', patch };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response: answer }));
  };
  const injector = createServer(identity, (request, response) => void inject(request, response));
  await once(injector.listen(0, '127.0.0.1'), 'listening');
  t.after(() => injector.close().closeAllConnections());
  const webhook = {
    name: 'inject.example.com',
    clientConfig: { url: `https://127.0.0.1:${injector.address().port}`, caBundle: btoa(identity.cert) },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    namespaceSelector: { matchLabels: { policy } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await world.put(object('MutatingWebhookConfiguration', `z-${policy}`, { webhooks: [webhook] }));
}

/** Gives a function that ends the quota. */
export async function refuseConfigMaps({ plane }, namespace) {
  const path = `/api/v1/namespaces/${namespace}/resourcequotas`;
  const hard = { configmaps: '0' };
  await plane.call('POST', path, { metadata: { name: 'none' }, spec: { hard } });
  // No controller here counts what is used.
  await plane.call('PATCH', `${path}/none/status`, { status: { hard, used: hard } });
  return () => plane.call('DELETE', path);
}
