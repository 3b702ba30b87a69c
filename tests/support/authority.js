import { execFileSync } from 'node:child_process';

/** A new self-signed CA, as PEM. */
export function makeAuthority(name, days = 3650) {
  const subject = `/CN=${name.replaceAll('/', '\\/')}`;
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', '-'];
  const args = ['req', '-x509', ...newKey, '-subj', subject, '-days', String(days), '-addext', 'keyUsage=keyCertSign'];
  const [key, certificate] = execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe' }).split(/(?=-----BEGIN)/);
  return { key, certificate };
}
