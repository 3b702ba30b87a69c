import type { LoadRequest, LoadResult } from '../../../pkg/wasm/fitout.js';
import type { Cluster } from './calls.ts';
import { ApiError } from './kube/api.ts';
import { describe } from './log.ts';
import type { Reuse } from './recent.ts';
import { read, type Source, type Sources } from './sources.ts';
import type { Watches } from './watches.ts';

/** Loads the inputs that the core asks for, each by the method that it names. */
export class Loader {
  constructor(
    private readonly cluster: Cluster,
    private readonly sources: Sources,
    private readonly watches: Watches,
  ) {}

  /** Never throws: a failure is part of the result, so that the core cannot take it for absence. */
  async load(request: LoadRequest, reuse: Reuse): Promise<LoadResult> {
    const result: LoadResult = { id: request.target.id, objects: [], forbidden: [], error: null };
    try {
      for (const [id, source] of await this.#find(request, reuse)) {
        if (source.is === 'present') result.objects.push({ id, version: source.version, text: source.text() });
        if (source.is === 'unreadable') result.forbidden.push(id);
      }
    } catch (error) {
      result.error = { message: describe(error), answered: error instanceof ApiError };
    }
    return result;
  }

  /** The JSON of every Blueprint that the controller may read. */
  async blueprints(): Promise<string[]> {
    const members = this.watches.members('fitout.dev', 'Blueprint');
    const blueprints: string[] = [];
    for (const { target, version } of members === 'unreadable' ? [] : members) {
      const source = await this.sources.at(target, version);
      if (source.is === 'present') blueprints.push(source.text());
    }
    return blueprints;
  }

  async #find({ target, method }: LoadRequest, reuse: Reuse): Promise<[id: string, source: Source][]> {
    switch (method) {
      case 'get':
        return [[target.id, await read(this.cluster, target, false)]];
      case 'revalidate': {
        const current = () => this.sources.current(target);
        return [[target.id, await reuse(target, 'input', current, ({ is }) => is !== 'unreadable')]];
      }
      case 'from-watch': {
        const members = this.watches.members(target.group, target.kind);
        if (members === 'unreadable') return [[target.id, { is: 'unreadable' }]];
        return Promise.all(
          members.map(async (member) => [member.target.id, await this.sources.at(member.target, member.version)]),
        );
      }
    }
  }
}
