import type { AdmissionWatch } from '../../../../pkg/wasm/fitout.js';
import type { KubeObject } from '../kube/api.ts';
import { Watch, type WatchEnvironment } from '../kube/watch.ts';

/** Without an object, it has been deleted. */
export type Observer = (id: string, object?: KubeObject) => void;

/** The watches that a part of the core asks for. */
export class Feed {
  readonly #open: { wanted: AdmissionWatch; watch: Watch }[];

  constructor(list: AdmissionWatch[], observe: Observer, environment: WatchEnvironment) {
    this.#open = list.map((wanted) => {
      const idOf = (namespace: string, name: string) => `${wanted.group}/${wanted.kind}/${namespace}/${name}`;
      const watch = new Watch(
        { ...wanted, version: '' },
        {
          changed(object) {
            // They are half of a pod's size.
            Reflect.deleteProperty(object.metadata, 'managedFields');
            observe(idOf(object.metadata.namespace ?? '', object.metadata.name), object);
          },
          removed: (namespace, name) => observe(idOf(namespace, name)),
          stateChanged(state) {
            const isExpected = state === 'live' || (state === 'unserved' && wanted.optional);
            environment.log[isExpected ? 'debug' : 'warn'](`a watch is ${state}`, { watch: wanted.name });
          },
        },
        environment,
      );
      return { wanted, watch };
    });
  }

  get watches(): Watch[] {
    return this.#open.map(({ watch }) => watch);
  }

  /** Nothing may be decided from a list that is unfinished or forbidden. */
  get isComplete(): boolean {
    return this.#open.every(
      ({ wanted, watch }) =>
        watch.state === 'live' ||
        (watch.state === 'unserved' && wanted.optional) ||
        (watch.state === 'forbidden' && wanted.mayBeForbidden && watch.members.length === 0),
    );
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
  }
}
