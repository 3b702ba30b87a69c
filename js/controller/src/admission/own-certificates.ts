// Self-signed certificates that the replicas share through a Secret.
//
// The API server trusts three at a time: the previous, the current and the next. So whichever of two a replica serves
// during a renewal, it has been trusted for a third of its lifetime.

import 'reflect-metadata';
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import {
  ExtendedKeyUsage,
  ExtendedKeyUsageExtension,
  SubjectAlternativeNameExtension,
  X509CertificateGenerator,
} from '@peculiar/x509';
import type { Api } from '../kube/api.ts';
import { Watch, type WatchEnvironment } from '../kube/watch.ts';
import { describe } from '../log.ts';
import type { Certificates, Material } from './certificates.ts';
import { NAME, type Options } from './options.ts';

export const SECRET = `${NAME}-tls`;
const CLOCK_SKEW = 3_600_000;
const RETRY_AFTER = 1000;

type Stored = Partial<Record<'previous.crt' | 'current.crt' | 'current.key' | 'next.crt' | 'next.key', string>>;

interface Secret {
  metadata: { resourceVersion: string };
  data?: Record<string, string>;
}

export class OwnCertificates implements Certificates {
  material: Material | undefined;
  readonly watch: Watch;
  readonly #host: string;
  #secret: { version: string; stored: Stored; expiries: [current: number, next: number] } | undefined;
  #triedAt = -Infinity;

  constructor(
    private readonly options: Options,
    private readonly environment: WatchEnvironment,
  ) {
    const { webhookUrl, systemNamespace: namespace } = options;
    this.#host = webhookUrl?.hostname.replace(/^\[|\]$/g, '') ?? `${NAME}.${namespace}.svc`;
    const selection = { name: 'certificate', group: '', version: 'v1', kind: 'Secret', namespace, metadataOnly: false };
    this.watch = new Watch(
      { ...selection, labelSelector: '', fieldSelector: `metadata.name=${SECRET}` },
      {
        listed: (page) => this.#read((JSON.parse(page) as { items: Secret[] | null }).items?.[0]),
        watched: (line) => {
          const { type, object } = JSON.parse(line) as { type: string; object: Secret };
          this.#read(type === 'DELETED' ? undefined : object);
        },
        stateChanged: (state) => {
          if (!this.#secret && state !== 'failing')
            environment.log.warn(`there is no Secret ${SECRET}; apply deploy/admission`, { state });
        },
      },
      environment,
    );
  }

  async renew(api: Api, registered: string | undefined): Promise<void> {
    if (!this.#secret || performance.now() - this.#triedAt < RETRY_AFTER) return;
    const { version, stored, expiries } = this.#secret;
    const [current, next] = [expiries[0] - Date.now(), expiries[1] - Date.now()];
    const isUsable = current > 0 && next > 0;
    const isDue = next < (this.options.certificateLifetime * 2) / 3 && registered === this.material?.caBundle;
    if (isUsable && !isDue) return;
    this.#triedAt = performance.now();
    const [cert, key] = next > 0 ? [stored['next.crt'], stored['next.key']] : await this.#issue();
    const [nextCert, nextKey] = await this.#issue();
    const stringData = {
      'previous.crt': stored['current.crt'],
      'current.crt': cert,
      'current.key': key,
      'next.crt': nextCert,
      'next.key': nextKey,
    };
    const path = `/api/v1/namespaces/${this.options.systemNamespace}/secrets/${SECRET}`;
    const body = JSON.stringify({ metadata: { resourceVersion: version }, stringData });
    await api.expect({ method: 'PATCH', path, body, headers: { 'content-type': 'application/merge-patch+json' } }).then(
      () => this.environment.log.info('renewed the serving certificate'),
      (error: unknown) => this.environment.log.warn('cannot store a certificate', { error: describe(error) }),
    );
  }

  stop(): void {
    this.watch.stop();
  }

  /** Without the Secret, the last certificate is still trusted. */
  #read(secret: Secret | undefined): void {
    this.#secret = undefined;
    if (!secret) return;
    const { metadata, data = {} } = secret;
    const decoded = Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]);
    const stored = Object.fromEntries(decoded) as Stored;
    const { 'previous.crt': previous, 'current.crt': cert, 'current.key': key, 'next.crt': next } = stored;
    this.#secret = { version: metadata.resourceVersion, stored, expiries: [this.#expiry(cert), this.#expiry(next)] };
    if (cert && key && this.#expiry(cert) > 0)
      this.material = { cert, key, caBundle: [previous, cert, next].join('\n') };
  }

  /** Zero for a certificate that is missing, or is for another host. */
  #expiry(pem = ''): number {
    try {
      const certificate = new X509Certificate(pem);
      const matches = isIP(this.#host) ? certificate.checkIP(this.#host) : certificate.checkHost(this.#host);
      return matches ? Date.parse(certificate.validTo) : 0;
    } catch {
      return 0;
    }
  }

  async #issue(): Promise<[cert: string, key: string]> {
    const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
    const certificate = await X509CertificateGenerator.createSelfSigned({
      name: `CN=${NAME}`,
      keys,
      signingAlgorithm: algorithm,
      notBefore: new Date(Date.now() - CLOCK_SKEW),
      notAfter: new Date(Date.now() + this.options.certificateLifetime),
      extensions: [
        new SubjectAlternativeNameExtension([{ type: isIP(this.#host) ? 'ip' : 'dns', value: this.#host }]),
        new ExtendedKeyUsageExtension([ExtendedKeyUsage.serverAuth]),
      ],
    });
    const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
    return [certificate.toString('pem'), key.toString()];
  }
}
