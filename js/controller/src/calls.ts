import { setTimeout } from 'node:timers/promises';
import type { Answer, ApiCall, Verb } from '../../../pkg/wasm/fitout.js';
import { acceptMetadata, ApiError, type ApiRequest } from './kube/api.ts';
import { isSegment, pathOf, strayNotFound } from './kube/discovery.ts';
import type { WatchEnvironment } from './kube/watch.ts';
import { describe } from './log.ts';

type Cluster = Pick<WatchEnvironment, 'api' | 'discovery'>;

const APPLY = { fieldManager: 'fitout', force: 'true' };

const VERBS: Record<Verb, Pick<ApiRequest, 'method' | 'query'> & { type?: string; suffix?: string }> = {
  get: { method: 'GET' },
  list: { method: 'GET' },
  discover: { method: 'GET' },
  create: { method: 'POST' },
  apply: { method: 'PATCH', type: 'application/apply-patch+yaml', query: APPLY },
  dryRun: { method: 'PATCH', type: 'application/apply-patch+yaml', query: { ...APPLY, dryRun: 'All' } },
  delete: { method: 'DELETE' },
  // The field manager of these is the user agent, which is the program's name.
  patch: { method: 'PATCH', type: 'application/json-patch+json' },
  patchStatus: { method: 'PATCH', type: 'application/json-patch+json', suffix: '/status' },
  mergePatch: { method: 'PATCH', type: 'application/merge-patch+json' },
};

const refusal = (status: number, message: string): [Answer, string] => [{ status }, JSON.stringify({ message })];

/** Makes one of the core's calls, and gives the answer with its body. It never throws. */
export function perform(cluster: Cluster, call: ApiCall): Promise<[Answer, string]> {
  // Discovery has a time limit of its own.
  const late =
    call.timeLimit === null
      ? []
      : [setTimeout<[Answer, string]>(call.timeLimit + 100, ['unreachable', 'no answer in time'], { ref: false })];
  const answer = call.verb === 'discover' ? discover(cluster, call.target.name) : send(cluster, call);
  return Promise.race([answer, ...late]).catch((error: unknown) =>
    error instanceof ApiError ? refusal(error.status, error.message) : ['unreachable', describe(error)],
  );
}

function headersOf({ verb, metadataOnly, user }: ApiCall): ApiRequest['headers'] {
  const { type } = VERBS[verb];
  return {
    ...(metadataOnly && acceptMetadata(verb === 'list' ? 'List' : '')),
    ...(type && { 'content-type': type }),
    ...(user && { 'impersonate-user': user }),
  };
}

async function discover({ discovery }: Cluster, path: string): Promise<[Answer, string]> {
  const document = await discovery.document(path);
  return document === undefined ? ['unserved', ''] : [{ status: 200 }, document];
}

async function send({ api, discovery }: Cluster, call: ApiCall): Promise<[Answer, string]> {
  const { method, query, suffix = '' } = VERBS[call.verb];
  const { namespace, name } = call.target;
  const isOfCollection = call.verb === 'list' || call.verb === 'create';
  // Such a name would address some other path. No object can have it.
  if ((!isOfCollection && !isSegment(name)) || (namespace !== '' && !isSegment(namespace)))
    return refusal(404, 'its name is not valid');
  const resource = await discovery.find(call.target);
  if (!resource) return ['unserved', ''];
  if (resource.namespaced !== (namespace !== '')) return ['wrongScope', ''];

  const path = pathOf(resource, namespace, isOfCollection ? '' : name) + suffix;
  const request = { method, path, query: { ...query, ...Object.fromEntries(call.query) }, headers: headersOf(call) };
  let response = await api.send({ ...request, body: call.body ?? undefined, timeout: call.timeLimit ?? undefined });
  if (response.status === 404 && !/"reason": ?"NotFound"/.test(response.text)) {
    discovery.forget(resource);
    response = strayNotFound(path);
  }
  return [{ status: response.status }, response.text];
}
