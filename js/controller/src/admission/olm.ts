// Creates what deploy/admission/webhook.yaml holds, which OLM cannot install, or would empty at each upgrade.

import { acceptMetadata, type Api } from '../kube/api.ts';
import { describe } from '../log.ts';
import type { Surroundings } from '../program.ts';
import { pause } from '../timing.ts';
import { NAME } from './options.ts';
import { SECRET } from './own-certificates.ts';

/** In milliseconds. */
const INTERVAL = 10_000;
const RBAC = 'rbac.authorization.k8s.io/v1';

interface Roles {
  items: { metadata: { name: string; uid: string } }[] | null;
}

function apply(api: Api, path: string, object: object): Promise<string> {
  const headers = { ...acceptMetadata(), 'content-type': 'application/apply-patch+yaml' };
  const query = { fieldManager: 'fitout-olm', force: 'true' };
  return api.expect({ method: 'PATCH', path, query, headers, body: JSON.stringify(object) });
}

/** OLM deletes its roles when the operator is uninstalled, and the garbage collector then removes the webhook. */
async function create(api: Api, namespace: string, labelSelector: string): Promise<void> {
  const query = { labelSelector, resourceVersion: '0' };
  const list = await api.expect({ method: 'GET', path: `/apis/${RBAC}/clusterroles`, query });
  const roles = ((JSON.parse(list) as Roles).items ?? []).map(({ metadata: { name, uid } }) => ({ name, uid }));
  const [role] = roles.sort((a, b) => (a.name < b.name ? -1 : 1));
  if (!role) throw new Error(`no ClusterRole has the labels ${labelSelector}`);
  const apiVersion = 'admissionregistration.k8s.io/v1';
  await apply(api, `/apis/${apiVersion}/mutatingwebhookconfigurations/${NAME}`, {
    apiVersion,
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: NAME, ownerReferences: [{ apiVersion: RBAC, kind: 'ClusterRole', ...role }] },
  });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: SECRET } };
  await apply(api, `/api/v1/namespaces/${namespace}/secrets/${SECRET}`, secret);
}

/** Again and again, as each version has roles of its own, and a replica of the last may still be running. */
export async function keepCreated(around: Surroundings, labelSelector: string): Promise<void> {
  const { log, closed, options } = around;
  const { api } = around.environmentUntil(closed);
  while (!closed.aborted) {
    await create(api, options.systemNamespace, labelSelector).catch((error: unknown) => {
      if (!closed.aborted) log.warn('cannot create the webhook configuration', { error: describe(error) });
    });
    await pause(INTERVAL, closed);
  }
}
