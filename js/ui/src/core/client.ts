// The page's side of the worker, which starts at the first call.

import { wrap } from 'comlink';
import type { call } from '../../../../pkg/src/core.ts';

class Connection {
  readonly #worker = new Worker(new URL('./worker.ts', import.meta.url));
  readonly #remote = wrap<(name: string, request: unknown) => Promise<unknown>>(this.#worker);
  readonly #waiting = new Set<(cause: unknown) => void>();
  closed = false;

  constructor() {
    this.#worker.addEventListener('error', () => this.#close(new Error("cannot load Fitout's worker script")));
  }

  call(name: string, request: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      void this.#remote(name, request)
        // Bad input is an answer, so a rejection means that the instance is not to be trusted again.
        .then(resolve, (cause: unknown) => this.#close(cause))
        .finally(() => this.#waiting.delete(reject));
    });
  }

  #close(cause: unknown): void {
    this.closed = true;
    this.#worker.terminate();
    for (const reject of this.#waiting) reject(cause);
  }
}

let connection: Connection | undefined;

/** Calls an export of the Wasm. After a failure, the next call starts a new worker. */
export const callCore = ((name: string, request: unknown) => {
  if (!connection || connection.closed) connection = new Connection();
  return connection.call(name, request);
}) as typeof call;
