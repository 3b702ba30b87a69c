// The real clients, and what each was measured to do where that is not what Fitout aims at. docs/clients.md says the same.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { node, toolIn } from '../../scripts/lib/tools.js';

export const program = (name) => fileURLToPath(new URL(`programs/${name}`, import.meta.url));
/** A command that runs a script for each of its arguments, and names each that fails, as the probes do. */
const forEachUrl = (script) => ['sh', '-c', `for url; do ${script} || echo "failed: $url" >&2; done`, 'sh'];

const python = (client) => [toolIn('python', 'python'), program('probe.py'), client];
const go = (client) => [toolIn('go-probe', 'probe'), client];
const OPENSSL = `
  rest=\${url#https://}; host=\${rest%/*}
  case $host in *]) host=$host:443 ;; *:*) ;; *) host=$host:443 ;; esac
  printf 'GET /%s HTTP/1.0\\r\\n\\r\\n' "\${url##*/}" | openssl s_client -quiet -ignore_unexpected_eof -verify_return_error -connect "$host"`;

/** Each target's URL, and the way that it should take. `shop`, `app` and `dev` are also top-level domains. */
export const TARGETS = {
  outside: ['https://www.example.com', 'proxy'],
  outsideByHttp: ['http://www.example.com', 'proxy'],
  outsideUnderService: ['https://web.app', 'proxy'],
  outsideUnderNamespace: ['https://web.shop', 'proxy'],
  service: ['https://db', 'direct'],
  serviceByHttp: ['http://db', 'direct'],
  withNamespace: ['https://db.shop', 'direct'],
  withSvc: ['https://db.shop.svc', 'direct'],
  fullName: ['https://db.shop.svc.cluster.local', 'direct'],
  svcWithDot: ['https://db.shop.svc.', 'direct'],
  fullNameWithDot: ['https://db.shop.svc.cluster.local.', 'direct'],
  fullNameWithDotByHttp: ['http://db.shop.svc.cluster.local.', 'direct'],
  otherNamespace: ['https://ledger.billing', 'direct'],
  podOfHeadlessService: ['https://queue-0.queue', 'direct'],
  domainLikeService: ['https://app:8443', 'direct'],
  domainLikeServiceInSettings: ['https://dev:8443', 'direct'],
  podAddress: ['https://10.244.0.5', 'direct'],
  ...(existsSync('/proc/net/if_inet6') && { podAddressV6: ['https://[fd00:10:244::5]', 'direct'] }),
  apiServerName: ['https://kubernetes.default.svc', 'direct'],
  apiServerAddress: ['https://10.96.0.1', 'direct'],
};

const NO_PROXY_AT_ALL = {
  outside: 'direct',
  outsideByHttp: 'direct',
  outsideUnderService: 'direct',
  outsideUnderNamespace: 'direct',
};
const NO_PORTS = { domainLikeService: 'proxy' };
const NO_V6_RANGES = { podAddressV6: 'proxy' };
const NO_RANGES = { podAddress: 'proxy', ...NO_V6_RANGES };
/** These go straight, and then find that the certificate has the name only without the dot. */
const NO_TLS_WITH_DOT = { svcWithDot: 'refused', fullNameWithDot: 'refused' };
/** For git it depends on the TLS library: GnuTLS refuses, and OpenSSL does not. */
const MAYBE_TLS_WITH_DOT = { svcWithDot: ['direct', 'refused'], fullNameWithDot: ['direct', 'refused'] };

const java = (command) => ({ command, listsRoots: true, withLogin: NO_PROXY_AT_ALL });
const nodeClient = (major, client) => ({ command: [node(major), program('probe.js'), client], listsRoots: true });

/**
 * `command` takes URLs, and with `listsRoots` it prints the roots that it has loaded. `exceptions` has the outcome for
 * each target where it is not the wanted one, and `withLogin` has more for a proxy with a password.
 */
export const CLIENTS = {
  'openssl s_client': { command: forEachUrl(OPENSSL), isTlsOnly: true, exceptions: NO_PROXY_AT_ALL },
  'Go net/http': { command: go('http'), listsRoots: true },
  'the AWS SDK for Go': { command: go('aws'), listsRoots: true },
  curl: {
    command: forEachUrl('curl --silent --show-error --globoff "$url"'),
    exceptions: { ...NO_PORTS, ...NO_V6_RANGES },
  },
  wget: { command: forEachUrl('wget --tries=1 -O - "$url"'), exceptions: { ...NO_PORTS, ...NO_RANGES } },
  git: {
    command: forEachUrl('git ls-remote "$url"'),
    exceptions: { ...NO_PORTS, ...NO_V6_RANGES, ...MAYBE_TLS_WITH_DOT },
  },
  urllib: { command: python('urllib'), listsRoots: true, exceptions: { ...NO_RANGES, ...NO_TLS_WITH_DOT } },
  requests: { command: python('requests'), exceptions: NO_V6_RANGES },
  httpx: { command: python('httpx'), listsRoots: true, exceptions: { ...NO_RANGES, ...NO_TLS_WITH_DOT } },
  boto3: { command: python('boto3'), exceptions: NO_RANGES },
  grpcio: { command: python('grpcio'), isTlsOnly: true, exceptions: NO_PORTS },
  'https of Node 22': { ...nodeClient(22, 'https'), exceptions: NO_V6_RANGES },
  'fetch of Node 22': { ...nodeClient(22, 'fetch'), exceptions: NO_RANGES },
  // It cannot list the roots that it has added.
  'https of Node 20': { ...nodeClient(20, 'https'), listsRoots: false, exceptions: NO_PROXY_AT_ALL },
  'HttpURLConnection of Java': java(['java', 'Probe']),
  'HttpClient of Java': { ...java(['java', 'HttpClientProbe']), exceptions: NO_TLS_WITH_DOT },
  'Java 8': java([toolIn('java8', 'java'), 'Probe']),
};
