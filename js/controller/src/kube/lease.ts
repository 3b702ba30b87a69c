import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { describe, type Log } from '../log.ts';
import { jitter, pause } from '../timing.ts';
import { type Api, ApiError } from './api.ts';

interface Lease {
  metadata: { name: string; resourceVersion?: string };
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface LeaseOptions {
  namespace: string;
  name: string;
  /** Milliseconds that others wait, after the last renewal that they saw, before they take over. */
  duration: number;
}

/** The server refuses a time with other than six fractional digits. */
const microTime = () => new Date().toISOString().replace('Z', '000Z');

/** Leader election on a Lease. Expiry is timed on this process's own clock, so skew between machines is harmless. */
export class Election {
  readonly identity = `${hostname()}_${randomUUID()}`;
  /** The last attempt to read the Lease succeeded. */
  inContact = false;
  readonly #collection: string;
  #seen = { version: '', at: 0 };
  #term: AbortController | undefined;
  #deadline: NodeJS.Timeout | undefined;

  constructor(
    private readonly api: Api,
    private readonly options: LeaseOptions,
    private readonly log: Log,
  ) {
    this.#collection = `/apis/coordination.k8s.io/v1/namespaces/${options.namespace}/leases`;
  }

  /** Calls `lead` for each term, with a signal for its end. After `stop` it gives the Lease up, and returns. */
  async run(stop: AbortSignal, lead: (term: AbortSignal) => void): Promise<void> {
    while (!stop.aborted) {
      const started = performance.now();
      try {
        if (await this.#hold()) this.#extend(started, lead);
        else this.#stepDown();
        this.inContact = true;
      } catch (error) {
        this.inContact = false;
        this.log.warn('cannot reach the lease', { error: describe(error) });
      }
      await pause(jitter(this.options.duration / 7), stop);
    }
    if (!this.#term) return;
    this.#stepDown();
    await this.#release().catch((error: unknown) =>
      this.log.warn('cannot release the lease', { error: describe(error) }),
    );
  }

  /** Work ends a third of the duration before anyone else may begin. */
  #extend(renewedAt: number, lead: (term: AbortSignal) => void): void {
    const left = renewedAt + (this.options.duration * 2) / 3 - performance.now();
    if (left <= 0) return;
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#stepDown(), left);
    if (this.#term) return;
    this.#term = new AbortController();
    setMaxListeners(0, this.#term.signal);
    this.log.info('became the leader', { identity: this.identity });
    lead(this.#term.signal);
  }

  #stepDown(): void {
    clearTimeout(this.#deadline);
    if (!this.#term) return;
    this.#term.abort();
    this.#term = undefined;
    this.log.info('is no longer the leader', { identity: this.identity });
  }

  async #hold(): Promise<boolean> {
    const lease = (await this.#read()) ?? { metadata: { name: this.options.name } };
    const { holderIdentity, acquireTime, leaseTransitions = -1 } = lease.spec ?? {};
    const ours = holderIdentity === this.identity;
    if (holderIdentity && !ours && !this.#hasExpired(lease)) return false;
    return this.#write(lease, {
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.options.duration / 1000),
      acquireTime: ours ? acquireTime : microTime(),
      renewTime: microTime(),
      leaseTransitions: leaseTransitions + (ours ? 0 : 1),
    });
  }

  #hasExpired({ metadata, spec }: Lease): boolean {
    const version = metadata.resourceVersion ?? '';
    if (version !== this.#seen.version) this.#seen = { version, at: performance.now() };
    return performance.now() - this.#seen.at > (spec?.leaseDurationSeconds ?? 0) * 1000;
  }

  async #release(): Promise<void> {
    const lease = await this.#read();
    if (lease?.spec?.holderIdentity === this.identity) await this.#write(lease, { ...lease.spec, holderIdentity: '' });
  }

  async #read(): Promise<Lease | undefined> {
    const response = await this.api.send({ method: 'GET', path: `${this.#collection}/${this.options.name}` });
    if (response.status === 404) return undefined;
    if (response.status !== 200) throw new ApiError(response);
    return JSON.parse(response.text) as Lease;
  }

  /** Of several who write over the same version, one succeeds. */
  async #write(lease: Lease, spec: Lease['spec']): Promise<boolean> {
    const body = JSON.stringify({ ...lease, spec });
    const response = await this.api.send(
      lease.metadata.resourceVersion
        ? { method: 'PUT', path: `${this.#collection}/${this.options.name}`, body }
        : { method: 'POST', path: this.#collection, body },
    );
    if (response.status >= 300 && response.status !== 409) throw new ApiError(response);
    return response.status !== 409;
  }
}
