// The page's side of the workers, each of which starts at its first call.

import { wrap } from 'comlink';
import type { call } from '../../../../pkg/src/core.ts';
import { decode } from '../../../../pkg/src/encode.ts';

class Connection {
  readonly #worker = new Worker(new URL('./worker.ts', import.meta.url));
  readonly #remote = wrap<(name: string, request: unknown) => Promise<string>>(this.#worker);
  readonly #waiting = new Set<(cause: unknown) => void>();
  closed = false;

  constructor() {
    this.#worker.addEventListener('error', () => this.#close(new Error("cannot load Fitout's worker script")));
  }

  call(name: string, request: unknown): Promise<string> {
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

const connections: { main?: Connection; impact?: Connection } = {};

/** Calls an export of the Wasm. After a failure, the next call starts a new worker. */
export const callCore = ((name: string, request: unknown) => {
  // A key asks for the impact and for the plan. With a worker each, neither waits for the other.
  const lane = name === 'impact' ? name : 'main';
  let connection = connections[lane];
  if (!connection || connection.closed) connection = connections[lane] = new Connection();
  return connection.call(name, request).then(decode);
}) as typeof call;
