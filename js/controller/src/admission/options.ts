import { parseArgs } from 'node:util';
import { LEVELS } from '../log.ts';
import {
  type Address,
  address,
  duration,
  refuse,
  SHARED_FLAGS,
  type SharedOptions,
  sharedOptions,
} from '../options.ts';

/** Also the name of its account, Service and Lease. */
export const NAME = 'fitout-admission';

export interface Options extends SharedOptions {
  /** Absent in a cluster, where the API server calls the Service. */
  webhookUrl: URL | undefined;
  webhookListen: Address;
  tlsDir: string | undefined;
  /** A label selector for ClusterRoles. */
  ownedBy: string | undefined;
  certificateLifetime: number;
  shutdownDelay: number;
}

export const USAGE = `Fits pods to Fitout's PodPolicies as they are admitted, and restarts workloads that are out of date.

Usage: ${NAME} [OPTIONS]

Options:
  --kubeconfig FILE                How to reach the cluster [default: $KUBECONFIG, else the pod's own account]
  --system-namespace NAME          Where the configuration, the revisions and the Lease are [default: fitout-system]
  --webhook-url URL                Where the API server reaches it, from outside a cluster [default: its Service]
  --webhook-listen [HOST]:PORT     Serves the webhook [default: the address of --webhook-url, else :8443]
  --tls-dir FOLDER                 Holds tls.crt, tls.key and ca.crt to serve with [default: it makes its own]
  --certificate-lifetime DURATION  How long each certificate that it makes is valid [default: 8760h]
  --owned-by SELECTOR              For OLM: create the webhook configuration, owned by a ClusterRole with these labels
  --shutdown-delay DURATION        How long it goes on answering after SIGTERM [default: 5s]
  --lease-duration DURATION        How long a standby waits for a silent leader [default: 15s]
  --watch-timeout DURATION         How often watches are renewed, and so how soon a stall is noticed [default: 60s]
  --listen [HOST]:PORT             Serves /metrics, /healthz and /readyz [default: 127.0.0.1:8080]
  --log-level LEVEL                One of ${LEVELS.join(', ')} [default: info]
  -h, --help                       Print this text
  -V, --version                    Print the version

A DURATION is a whole number and a unit: 90s, 5m, 1h.
`;

const FLAGS = {
  ...SHARED_FLAGS,
  'webhook-url': { type: 'string' },
  'webhook-listen': { type: 'string' },
  'tls-dir': { type: 'string' },
  'owned-by': { type: 'string' },
  'certificate-lifetime': { type: 'string', default: '8760h' },
  'shutdown-delay': { type: 'string', default: '5s' },
} as const;

function webhookUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isPlain = url?.protocol === 'https:' && url.href === `${url.origin}/`;
  return isPlain ? url : refuse('webhook-url', text, 'an address with no path, such as https://192.0.2.7:8443');
}

/** Throws on wrong usage. */
export function parseOptions(args: string[], env: NodeJS.ProcessEnv): Options | 'help' | 'version' {
  const { values } = parseArgs({ args, options: FLAGS });
  if (values.help) return 'help';
  if (values.version) return 'version';
  const shared = sharedOptions(values, env);
  const url = values['webhook-url'] === undefined ? undefined : webhookUrl(values['webhook-url']);
  if (!url && !env.KUBERNETES_SERVICE_HOST) {
    throw new Error('this is not a pod, so --webhook-url must say where the API server reaches it');
  }
  const usual = url ? `${url.hostname}:${url.port || '443'}` : ':8443';
  return {
    ...shared,
    webhookUrl: url,
    webhookListen: address('webhook-listen', values['webhook-listen'] ?? usual),
    tlsDir: values['tls-dir'],
    ownedBy: values['owned-by'],
    certificateLifetime: duration('certificate-lifetime', values['certificate-lifetime'], 87_600),
    shutdownDelay: duration('shutdown-delay', values['shutdown-delay']),
  };
}
