import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import type { Loop } from '../loop.ts';
import { MEBIBYTE } from '../memory.ts';
import type { Metrics } from '../metrics.ts';
import type { Address } from '../options.ts';
import type { Material } from './certificates.ts';

/** A review holds at most two objects, of at most 3 MiB each. */
const LARGEST_REVIEW = 7 * MEBIBYTE;
/** Longer than the API server keeps an idle connection, or a request could meet one that is closing. */
const KEEP_ALIVE = 120_000;
/** A core that has trapped lists again. The API server waits five seconds, and then follows `failurePolicy`. */
const LONGEST_WAIT = 6000;

/** The server that the API server calls, at /fit/POLICY. */
export class Webhook {
  /** Each answer then closes its connection, so that the API server moves to another replica. */
  isDraining = false;
  readonly #server = createServer({ keepAliveTimeout: KEEP_ALIVE }, (request, response) => {
    this.#answer(request, response).catch(() => response.destroy());
  });
  #material: Material | undefined;

  constructor(
    private readonly reviewer: Loop,
    private readonly metrics: Metrics,
  ) {}

  get isListening(): boolean {
    return this.#server.listening;
  }

  use(material: Material): void {
    if (material !== this.#material) this.#server.setSecureContext({ cert: material.cert, key: material.key });
    this.#material = material;
  }

  async listen(address: Address): Promise<void> {
    await once(this.#server.listen(address), 'listening');
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, type: string, body: string) => {
      const isLast = this.isDraining || this.reviewer.condition.isCutOff || status !== 200;
      const headers = { 'content-type': type, ...(isLast && { connection: 'close' }) };
      response.writeHead(status, headers).end(body);
    };
    const policy = /^\/fit\/([a-z0-9.-]+)(\?|$)/.exec(request.url ?? '')?.[1];
    if (request.method !== 'POST' || !policy) {
      send(404, 'text/plain', 'POST an AdmissionReview to /fit/POLICY\n');
    } else if (Number(request.headers['content-length']) <= LARGEST_REVIEW) {
      const body = await text(request);
      await this.reviewer.until(({ hasListed }) => hasListed, LONGEST_WAIT);
      if (!this.reviewer.condition.hasListed) throw new Error('the revisions are not loaded');
      const started = performance.now();
      const verdict = (await this.reviewer.review(policy, body)) ?? admitUnchanged(body);
      if (verdict?.response) send(200, 'application/json', verdict.response);
      else send(400, 'text/plain', 'this is not an AdmissionReview\n');
      if (verdict?.response && verdict.result !== 'probe')
        this.metrics.count({ policy: verdict.policy, result: verdict.result }, (performance.now() - started) / 1000);
    } else {
      send(413, 'text/plain', 'a review must state its length, which is at most 7 MiB\n');
    }
  }
}

/** For a review that the core could not answer. Absent when `body` is not an AdmissionReview. */
function admitUnchanged(body: string): { response: string; policy: string; result: string } | undefined {
  let uid;
  try {
    ({ uid } = (JSON.parse(body) as { request: { uid: unknown } }).request);
  } catch {
    return undefined;
  }
  const response = { uid, allowed: true, warnings: ['PodPolicy: the pod is not fitted, as its review failed'] };
  const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
  return { response: JSON.stringify(review), policy: '', result: 'fault' };
}
