import { parseArgs } from 'node:util';
import { type Level, LEVELS } from './log.ts';

export interface Address {
  host: string | undefined;
  port: number;
}

/** What `fitout-admission` takes too. */
export interface SharedOptions {
  /** Absent in a pod, which uses its own account. */
  kubeconfig: string | undefined;
  systemNamespace: string;
  /** Durations are in milliseconds. */
  leaseDuration: number;
  watchTimeout: number;
  listen: Address;
  logLevel: Level;
}

export interface Options extends SharedOptions {
  watchNamespace: string | undefined;
  resync: number;
}

export const USAGE = `Applies Fitout's Operands to a cluster, and keeps them applied.

Usage: fitout-controller [OPTIONS]

Options:
  --kubeconfig FILE          How to reach the cluster [default: $KUBECONFIG, else the pod's own account]
  --system-namespace NAME    Where the configuration, the accounts and the Lease are [default: fitout-system]
  --watch-namespace NAME     Reconcile only this namespace's Operands [default: every namespace's]
  --resync DURATION          How often each Operand is checked when no watch prompts it [default: 5m]
  --lease-duration DURATION  How long a standby waits for a silent leader [default: 15s]
  --watch-timeout DURATION   How often watches are renewed, and so how soon a stall is noticed [default: 60s]
  --listen [HOST]:PORT       Serves /metrics, /healthz and /readyz [default: 127.0.0.1:8080]
  --log-level LEVEL          One of ${LEVELS.join(', ')} [default: info]
  -h, --help                 Print this text
  -V, --version              Print the version

A DURATION is a whole number and a unit, from 1s to 24h: 90s, 5m, 1h.
`;

export const SHARED_FLAGS = {
  kubeconfig: { type: 'string' },
  'system-namespace': { type: 'string', default: 'fitout-system' },
  'lease-duration': { type: 'string', default: '15s' },
  'watch-timeout': { type: 'string', default: '60s' },
  listen: { type: 'string', default: '127.0.0.1:8080' },
  'log-level': { type: 'string', default: 'info' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'V' },
} as const;

const FLAGS = {
  ...SHARED_FLAGS,
  'watch-namespace': { type: 'string' },
  resync: { type: 'string', default: '5m' },
} as const;

type SharedValues = ReturnType<typeof parseArgs<{ options: typeof SHARED_FLAGS }>>['values'];

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

export function refuse(flag: string, text: string, wanted: string): never {
  throw new Error(`--${flag} must be ${wanted}, not ${JSON.stringify(text)}`);
}

export function duration(flag: string, text: string, mostHours = 24): number {
  const [, count, unit = ''] = /^(\d+)([smh])$/.exec(text) ?? [];
  const value = Number(count) * (UNITS[unit] ?? NaN);
  return value >= 1000 && value <= mostHours * 3_600_000
    ? value
    : refuse(flag, text, `a duration from 1s to ${mostHours}h`);
}

function namespace(flag: string, text: string): string {
  return /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text) ? text : refuse(flag, text, "one namespace's name");
}

export function address(flag: string, text: string): Address {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(text) ?? [];
  if (!(Number(port) <= 65_535)) refuse(flag, text, 'an address such as :8080 or 127.0.0.1:8080');
  return { host: host === '' ? undefined : host, port: Number(port) };
}

/** The user's own kubeconfig is never picked up unasked. */
export function sharedOptions(values: SharedValues, env: NodeJS.ProcessEnv): SharedOptions {
  const level = values['log-level'];
  const options = {
    kubeconfig: values.kubeconfig ?? (env.KUBECONFIG === '' ? undefined : env.KUBECONFIG),
    systemNamespace: namespace('system-namespace', values['system-namespace']),
    leaseDuration: duration('lease-duration', values['lease-duration']),
    watchTimeout: duration('watch-timeout', values['watch-timeout']),
    listen: address('listen', values.listen),
    logLevel: LEVELS.find((known) => known === level) ?? refuse('log-level', level, `one of ${LEVELS.join(', ')}`),
  };
  if (options.kubeconfig === undefined && !env.KUBERNETES_SERVICE_HOST) {
    throw new Error('this is not a pod, so --kubeconfig must say which cluster to use');
  }
  return options;
}

/** Throws on wrong usage. */
export function parseOptions(args: string[], env: NodeJS.ProcessEnv): Options | 'help' | 'version' {
  const { values } = parseArgs({ args, options: FLAGS });
  if (values.help) return 'help';
  if (values.version) return 'version';
  const watched = values['watch-namespace'];
  return {
    watchNamespace: watched === undefined ? undefined : namespace('watch-namespace', watched),
    resync: duration('resync', values.resync),
    ...sharedOptions(values, env),
  };
}
