import type { ObjectRef, WatchSpec } from '../../../pkg/wasm/fitout.js';
import type { KubeObject } from './kube/api.ts';
import { Watch, type WatchEnvironment, type WatchState } from './kube/watch.ts';

export interface WatchListener {
  /** Without an object, it is gone. */
  changed(watch: WatchSpec, id: string, object?: KubeObject): void;
  stateChanged(watch: WatchSpec, state: WatchState): void;
}

const idOf = ({ group, kind }: WatchSpec, namespace: string, name: string) => `${group}/${kind}/${namespace}/${name}`;

/** Keeps exactly one watch open for each entry of the core's list. */
export class Watches {
  readonly #open = new Map<string, { wanted: WatchSpec; watch: Watch }>();

  constructor(
    private readonly environment: WatchEnvironment,
    private readonly listener: WatchListener,
  ) {}

  get all(): Watch[] {
    return [...this.#open.values()].map(({ watch }) => watch);
  }

  /** Nothing can be done without the Operands and the Blueprints. Any other watch may be refused. */
  get essentialsLive(): boolean {
    const essential = [...this.#open.values()].filter(({ wanted }) => ['operands', 'blueprints'].includes(wanted.role));
    return essential.every(({ watch }) => watch.state === 'live');
  }

  get listed(): boolean {
    return this.essentialsLive && this.all.every(({ state }) => state !== 'starting');
  }

  set(list: WatchSpec[]): void {
    const specs = new Set(list.map((wanted) => JSON.stringify(wanted)));
    for (const [name, { wanted, watch }] of this.#open) {
      if (specs.has(JSON.stringify(wanted))) continue;
      watch.stop();
      this.#open.delete(name);
    }
    for (const wanted of list) {
      if (!this.#open.has(wanted.name)) this.#open.set(wanted.name, { wanted, watch: this.#start(wanted) });
    }
  }

  /** Every watched object of a kind, with its version. */
  members(group: string, kind: string): { target: ObjectRef; version: string }[] | 'unreadable' {
    const open = [...this.#open.values()].filter(({ wanted }) => wanted.group === group && wanted.kind === kind);
    if (open.length === 0 || open.some(({ watch }) => watch.state === 'starting')) {
      throw new Error(`the first list of kind ${kind} has not ended`);
    }
    if (open.some(({ watch }) => watch.state === 'forbidden')) return 'unreadable';
    return open.flatMap(({ wanted, watch }) =>
      watch.members.map(({ namespace, name, version }) => ({
        target: { id: idOf(wanted, namespace, name), group, version: wanted.version, kind, namespace, name },
        version,
      })),
    );
  }

  #start(wanted: WatchSpec): Watch {
    const { listener } = this;
    return new Watch(
      wanted,
      {
        changed: (object) =>
          listener.changed(wanted, idOf(wanted, object.metadata.namespace ?? '', object.metadata.name), object),
        removed: (namespace, name) => listener.changed(wanted, idOf(wanted, namespace, name)),
        stateChanged: (state) => listener.stateChanged(wanted, state),
      },
      this.environment,
    );
  }
}
