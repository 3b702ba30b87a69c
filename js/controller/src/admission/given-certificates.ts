import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Api } from '../kube/api.ts';
import { describe, type Log } from '../log.ts';
import type { Certificates, Material } from './certificates.ts';
import { NAME } from './options.ts';

/** In milliseconds. */
const RELOAD_EVERY = 5000;
/** Each kubelet updates a mounted Secret in its own time, which takes a minute or two. */
const LONGEST_LAG = 5 * 60_000;

/**
 * Files that something else renews, such as cert-manager. When their CA changes, the old one stays registered for a
 * while, and the old certificate is served until the new CA is registered too.
 */
export class GivenCertificates implements Certificates {
  material: Material;
  #files: Material;
  /** The CAs that other replicas may still need, each with the time until which it is registered. */
  readonly #former = new Map<string, number>();
  /** When it starts to serve the certificate of a new CA. */
  #switchesAt = 0;
  #hasAdopted = false;
  readonly #timer: NodeJS.Timeout;

  constructor(
    folder: string,
    private readonly api: Api,
    log: Log,
  ) {
    this.material = this.#files = read(folder);
    this.#timer = setInterval(() => {
      this.#reload(folder).catch((error: unknown) => {
        log.warn('cannot read the certificate again, so the last one stays', { error: describe(error) });
      });
    }, RELOAD_EVERY).unref();
  }

  /** A new leader goes on trusting what the last one has registered. */
  async renew(): Promise<void> {
    if (this.#hasAdopted) return;
    const registered = await this.#registered();
    if (registered === undefined) return;
    this.#hasAdopted = true;
    this.#keep(registered.join(''));
    this.#update();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #reload(folder: string): Promise<void> {
    const next = read(folder);
    if (next.caBundle !== this.#files.caBundle) {
      this.#keep(this.#files.caBundle);
      this.#switchesAt = Date.now() + LONGEST_LAG;
    }
    this.#files = next;
    this.#update();
    if (Date.now() + RELOAD_EVERY >= this.#switchesAt) return;
    const isTrusted = (bundle: string) => blocksOf(next.caBundle).every((block) => bundle.includes(block));
    // The API server takes a moment to load it, so the switch is at the next reading.
    if ((await this.#registered())?.every(isTrusted)) this.#switchesAt = Date.now();
  }

  #keep(bundle: string): void {
    for (const block of blocksOf(bundle)) this.#former.set(block, Date.now() + 2 * LONGEST_LAG);
  }

  #update(): void {
    const { caBundle } = this.#files;
    const former = [...this.#former].filter(([block, until]) => until > Date.now() && !caBundle.includes(block));
    const served = Date.now() < this.#switchesAt ? this.material : this.#files;
    const next = { ...served, caBundle: [...former.map(([block]) => `${block}\n`), caBundle].join('') };
    if (!isDeepStrictEqual(next, this.material)) this.material = next;
  }

  /** The bundle of each webhook. Absent if the API server does not tell. */
  async #registered(): Promise<string[] | undefined> {
    const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
    const request = { method: 'GET', path, query: { fieldSelector: `metadata.name=${NAME}` } } as const;
    const response = await this.api.send(request).catch(() => undefined);
    if (response?.status !== 200) return response?.status === 403 ? [] : undefined;
    const { items } = JSON.parse(response.text) as {
      items: { webhooks?: { clientConfig: { caBundle?: string } }[] }[];
    };
    const webhooks = items.flatMap((item) => item.webhooks ?? []);
    return webhooks.map(({ clientConfig }) => Buffer.from(clientConfig.caBundle ?? '', 'base64').toString());
  }
}

const blocksOf = (pem: string): string[] =>
  pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];

function read(folder: string): Material {
  const text = (name: string) => readFileSync(join(folder, name), 'utf8');
  const material = { cert: text('tls.crt'), key: text('tls.key'), caBundle: text('ca.crt') };
  // This throws if the key is not the certificate's, as between two writes.
  createSecureContext(material);
  return material;
}
