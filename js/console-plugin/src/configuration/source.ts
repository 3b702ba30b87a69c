// One shared source: reading it, predicting an edit of it, and writing that.

import { callCore } from '@fitout/ui/core/client.ts';
import type { Forecast, SharedSource, SourceContent } from '@fitout/ui/core/types.ts';
import { parseId } from '@fitout/ui/host.ts';
import { getOne } from '../cluster/inputs.ts';
import { model, PodPolicyModel, statusOf, type Resource, withoutManagedFields } from '../cluster/models.ts';
import type { Reading } from '../cluster/reading.ts';
import { may } from '../cluster/rights.ts';
import { k8sCreate, k8sPatch, type K8sModel } from '../console.ts';

/** By key. */
export type Texts = Record<string, string>;

type Stored = Resource & { data?: unknown; spec?: unknown };

export interface Opened extends SourceContent {
  source: SharedSource;
  /** If it does not exist yet, it has only a type and a name. */
  object: Stored;
}

/** Someone else has changed it since it was opened. */
export class Conflict extends Error {}

/** No answer came, and reading it does not show what became of the write. */
export class Unconfirmed extends Error {}

export const exists = ({ object }: Opened): boolean => object.metadata.uid !== undefined;

const modelOf = ({ id, role }: SharedSource): K8sModel =>
  role === 'spec' ? PodPolicyModel : model(undefined, 'v1', parseId(id).kind, true);

const fieldOf = ({ role }: SharedSource): 'spec' | 'data' => (role === 'spec' ? 'spec' : 'data');

async function read(source: SharedSource): Promise<Stored | 'forbidden'> {
  const { kind, namespace, name } = parseId(source.id);
  const found = await getOne<Stored>(modelOf(source), name, namespace || undefined);
  return found === 'forbidden' ? found : (found[0] ?? { apiVersion: 'v1', kind, metadata: { namespace, name } });
}

export async function open(source: SharedSource): Promise<Opened | 'forbidden'> {
  const stored = await read(source);
  if (stored === 'forbidden') return stored;
  // The last applied configuration repeats a Secret's content.
  const object = withoutManagedFields(stored, { annotations: undefined });
  return { source, object, ...(await callCore('sourceContent', { source, object })) };
}

export const predict = (reading: Reading, { source, object }: Opened, texts: Texts): Promise<Forecast> =>
  reading((relayed) => callCore('forecast', [relayed, { source, object, texts }]));

export function mayWrite(opened: Opened): Promise<boolean> {
  const [{ apiGroup, plural }, { namespace, name }] = [modelOf(opened.source), opened.object.metadata];
  const action = exists(opened) ? { verb: 'patch', name } : { verb: 'create' };
  return may({ group: apiGroup, resource: plural, namespace, ...action });
}

const inOrder = (_: string, value: unknown): unknown =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const isSame = (a: unknown = {}, b: unknown = {}): boolean => JSON.stringify(a, inOrder) === JSON.stringify(b, inOrder);

/** Gives what to write over, or nothing if it has `value` already. */
async function readUnchanged({ source, object }: Opened, value: unknown): Promise<Stored | undefined> {
  const [now, field] = [await read(source), fieldOf(source)];
  if (now === 'forbidden') throw new Conflict();
  if (now.metadata.uid && isSame(now[field], value)) return undefined;
  if (now.metadata.uid !== object.metadata.uid || !isSame(now[field], object[field])) throw new Conflict();
  return now;
}

/** The API server refuses it unless the object is still at this version, or still absent. */
async function send(source: SharedSource, resource: Stored, value: unknown, isDryRun: boolean): Promise<void> {
  const options = { model: modelOf(source), queryParams: isDryRun ? { dryRun: 'All' } : undefined };
  const patch = [
    { op: 'replace', path: '/metadata/resourceVersion', value: resource.metadata.resourceVersion },
    { op: 'add', path: `/${fieldOf(source)}`, value },
  ];
  await (resource.metadata.uid
    ? k8sPatch({ ...options, resource, data: patch })
    : k8sCreate({ ...options, data: { ...resource, data: value } }));
}

/** A PodPolicy's status may change between the read and the write, and that is no conflict. */
const MOST_TRIES = 5;

/** Only a refusal shows that nothing was written. After any other failure, the object is read back. */
export async function write(opened: Opened, forecast: Forecast, { isDryRun }: { isDryRun: boolean }): Promise<void> {
  const value: unknown = JSON.parse(forecast.value);
  for (let tries = 1; ; tries += 1) {
    const current = await readUnchanged(opened, value);
    try {
      if (current) await send(opened.source, current, value, isDryRun);
      return;
    } catch (error) {
      const status = statusOf(error) ?? 0;
      if (status === 409 && tries < MOST_TRIES) continue;
      if (isDryRun || (status >= 400 && status < 500 && status !== 408)) throw error;
      const unsaved = await readUnchanged(opened, value).catch(() => Promise.reject(new Unconfirmed()));
      if (unsaved) throw error;
      return;
    }
  }
}
