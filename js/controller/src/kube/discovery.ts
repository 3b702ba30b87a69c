import { type Api, ApiError, type ApiResponse } from './api.ts';

export interface Kind {
  group: string;
  /** Empty when any served version will do. */
  version: string;
  kind: string;
}

export interface Resource {
  /** Such as `/apis/apps/v1`. */
  base: string;
  plural: string;
  namespaced: boolean;
}

/** A kind that was found is looked up again after this long; one that was not, sooner. */
const TRUST_FOUND = 300_000;
const TRUST_MISSING = 200;

/** Text that stays one segment of a path, whoever wrote it. */
export const isSegment = (text: string): boolean => !/^\.{0,2}$|[/%]/.test(text);

export function pathOf(resource: Resource, namespace = '', name = ''): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), resource.plural, ...(name ? [name] : [])];
  return [resource.base, ...segments.map(encodeURIComponent)].join('/');
}

/** Stands in for a 404 that proves no absence, as when it comes from a proxy. */
export const strayNotFound = (path: string): ApiResponse => ({
  status: 502,
  text: JSON.stringify({ message: `${path} was answered with a 404 that the API server does not confirm` }),
});

/** Which path serves a kind. */
export class Discovery {
  readonly #groups = new Map<string, { at: number; kinds: Promise<Map<string, Resource>> }>();

  constructor(private readonly api: Api) {}

  async find({ group, version, kind }: Kind): Promise<Resource | undefined> {
    if (![group, version].every((part) => part === '' || isSegment(part))) return undefined;
    const root = group ? `/apis/${encodeURIComponent(group)}` : '/api';
    for (const candidate of version ? [version] : await this.#versions(group, root)) {
      const base = `${root}/${encodeURIComponent(candidate)}`;
      const found =
        (await this.#kinds(base, TRUST_FOUND)).get(kind) ?? (await this.#kinds(base, TRUST_MISSING)).get(kind);
      if (found) return found;
    }
    return undefined;
  }

  /** For when a path that it gave is answered with 404: the kind may have gone. */
  forget({ base }: Resource): void {
    this.#groups.delete(base);
  }

  async #versions(group: string, root: string): Promise<string[]> {
    if (!group) return ['v1'];
    const { versions = [] } = (await this.#read(root)) as { versions?: { version: string }[] };
    return versions.map(({ version }) => version);
  }

  #kinds(base: string, trust: number): Promise<Map<string, Resource>> {
    const known = this.#groups.get(base);
    if (known && performance.now() - known.at < trust) return known.kinds;
    const kinds = this.#list(base);
    this.#groups.set(base, { at: performance.now(), kinds });
    kinds.catch(() => this.#groups.delete(base));
    return kinds;
  }

  async #list(base: string): Promise<Map<string, Resource>> {
    const { resources = [] } = (await this.#read(base)) as {
      resources?: { name: string; kind: string; namespaced: boolean }[];
    };
    const whole = resources.filter(({ name }) => !name.includes('/'));
    return new Map(whole.map(({ name, kind, namespaced }) => [kind, { base, plural: name, namespaced }]));
  }

  async #read(path: string): Promise<unknown> {
    return JSON.parse((await this.document(path)) ?? '{}');
  }

  /** Absent only if the server proves that it does not serve the path. */
  async document(path: string): Promise<string | undefined> {
    const response = await this.api.send({ method: 'GET', path });
    if (response.status === 200) return response.text;
    if (response.status !== 404) throw new ApiError(response);
    if (await this.#isUnlisted(path)) return undefined;
    throw new ApiError(strayNotFound(path));
  }

  /** The server's 404 for an unknown group looks like a proxy's, so only its list of groups proves absence. */
  async #isUnlisted(path: string): Promise<boolean> {
    if (path.startsWith('/api/')) return path !== '/api/v1';
    if (!path.startsWith('/apis/')) return false;
    const { status, text } = await this.api.send({ method: 'GET', path: '/apis' });
    if (status !== 200) return false;
    const { groups } = JSON.parse(text) as { groups: { name: string; versions: { groupVersion: string }[] }[] };
    const listed = groups.flatMap(({ name, versions }) => [name, ...versions.map(({ groupVersion }) => groupVersion)]);
    return !listed.includes(path.slice('/apis/'.length));
  }
}
