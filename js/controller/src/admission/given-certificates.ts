import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { describe, type Log } from '../log.ts';
import type { Certificates, Material } from './certificates.ts';

const RELOAD_EVERY = 5000;

/** Files that something else renews, such as cert-manager. */
export class GivenCertificates implements Certificates {
  material: Material;
  readonly #timer: NodeJS.Timeout;

  constructor(folder: string, log: Log) {
    this.material = read(folder);
    this.#timer = setInterval(() => {
      try {
        const next = read(folder);
        if (!isDeepStrictEqual(next, this.material)) this.material = next;
      } catch (error) {
        log.warn('cannot read the certificate again, so the last one stays', { error: describe(error) });
      }
    }, RELOAD_EVERY).unref();
  }

  renew(): Promise<void> {
    return Promise.resolve();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}

function read(folder: string): Material {
  const text = (name: string) => readFileSync(join(folder, name), 'utf8');
  const material = { cert: text('tls.crt'), key: text('tls.key'), caBundle: text('ca.crt') };
  // This throws if the key is not the certificate's, as between two writes.
  createSecureContext(material);
  return material;
}
