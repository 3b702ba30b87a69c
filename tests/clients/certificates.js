import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { toolEnv } from '../../scripts/lib/tools.js';
import { makeAuthority } from '../support/authority.js';

/** Makes a CA in `folder`, and gives its path and the TLS options of a server that it vouches for. */
export function certify(folder, name, hosts) {
  const authority = makeAuthority(name);
  const [caFile, keyFile] = ['pem', 'key'].map((extension) => join(folder, `${name}.${extension}`));
  writeFileSync(caFile, authority.certificate);
  writeFileSync(keyFile, authority.key);
  const names = hosts.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`);
  const args = [
    ...['req', '-x509', '-CA', caFile, '-CAkey', keyFile, '-subj', '/CN=server'],
    ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', '-'],
    ...['-addext', 'basicConstraints=CA:FALSE', '-addext', `subjectAltName=${names.join()}`],
  ];
  const pem = execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe', env: toolEnv });
  const [key, cert] = pem.split(/(?=-----BEGIN)/);
  return { caFile, server: { key, cert } };
}
