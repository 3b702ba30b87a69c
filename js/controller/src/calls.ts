import type { ApiAnswer, ApiCall, Verb } from '../../../pkg/wasm/fitout.js';
import { acceptMetadata, type Api, ApiError, type ApiRequest } from './kube/api.ts';
import { type Discovery, isSegment, pathOf, type Resource, strayNotFound } from './kube/discovery.ts';

export interface Cluster {
  api: Api;
  discovery: Discovery;
}

const APPLY = { fieldManager: 'fitout', force: 'true' };
const OWN_WRITE = { fieldManager: 'fitout-controller' };

const VERBS: Record<Verb, Pick<ApiRequest, 'method' | 'query'> & { type?: string; suffix?: string }> = {
  get: { method: 'GET' },
  list: { method: 'GET' },
  apply: { method: 'PATCH', type: 'application/apply-patch+yaml', query: APPLY },
  'dry-run': { method: 'PATCH', type: 'application/apply-patch+yaml', query: { ...APPLY, dryRun: 'All' } },
  delete: { method: 'DELETE' },
  patch: { method: 'PATCH', type: 'application/json-patch+json', query: OWN_WRITE },
  'patch-status': { method: 'PATCH', type: 'application/json-patch+json', query: OWN_WRITE, suffix: '/status' },
};

const refusal = (status: number, message: string): ApiAnswer => ({
  response: { status, text: JSON.stringify({ message }) },
});

function requestFor(call: Omit<ApiCall, 'index'>, path: string): ApiRequest {
  const { method, type } = VERBS[call.verb];
  const query = call.list ? { ...call.list, limit: String(call.list.limit) } : VERBS[call.verb].query;
  const headers = {
    ...(call.metadataOnly && acceptMetadata()),
    ...(type && { 'content-type': type }),
    ...(call.user && { 'impersonate-user': call.user }),
  };
  return { method, path, query, headers, body: call.body };
}

/** Makes one of the core's calls. Only a failure to reach the server is thrown. */
export async function perform(cluster: Cluster, call: Omit<ApiCall, 'index'>): Promise<ApiAnswer> {
  const { namespace, name } = call.target;
  // Such a name would address some other path. No object can have it.
  if ((call.verb !== 'list' && !isSegment(name)) || (namespace !== '' && !isSegment(namespace)))
    return refusal(404, 'its name is not valid');
  let resource: Resource | undefined;
  try {
    resource = await cluster.discovery.find(call.target);
  } catch (error) {
    if (error instanceof ApiError) return refusal(error.status, error.message);
    throw error;
  }
  if (!resource) return 'unserved';
  if (resource.namespaced !== (namespace !== '')) return 'wrongScope';

  const path = pathOf(resource, namespace, name) + (VERBS[call.verb].suffix ?? '');
  const response = await cluster.api.send(requestFor(call, path));
  if (response.status !== 404 || /"reason": ?"NotFound"/.test(response.text)) return { response };
  cluster.discovery.forget(resource);
  return { response: strayNotFound(path) };
}
