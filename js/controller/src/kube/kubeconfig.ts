// Reads a kubeconfig by the rules of client-go's `clientcmd`. No error quotes a value, as it may be a credential.

import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { delimiter, dirname, resolve } from 'node:path';
import { load, YAMLException } from 'js-yaml';

export interface Cluster {
  server?: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface ExecPlugin {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  as?: string;
  exec?: ExecPlugin;
  'auth-provider'?: { name?: string };
}

/** Its paths are absolute, and it has no empty field. */
export interface Context {
  cluster: Cluster;
  user: User;
}

type Fields = Record<string, unknown>;
type Kind = 'cluster' | 'user' | 'context';
type Kubeconfig = { 'current-context'?: string } & Partial<Record<`${Kind}s`, Fields[] | null>>;

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATHS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];
const CONFLICTS = [
  ['certificate-authority', 'certificate-authority-data'],
  ['certificate-authority', 'insecure-skip-tls-verify'],
  ['certificate-authority-data', 'insecure-skip-tls-verify'],
  ['client-certificate', 'client-certificate-data'],
  ['client-key', 'client-key-data'],
  ['token', 'username'],
  ['tokenFile', 'username'],
  ['exec', 'auth-provider'],
] as const;
/** They would go along with the accounts that the controller impersonates itself. */
const UNSUPPORTED = ['as-uid', 'as-groups', 'as-user-extra'];

export function ownAccount(env: NodeJS.ProcessEnv): Context {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return { cluster: { server, 'certificate-authority': `${ACCOUNT}/ca.crt` }, user: { tokenFile: `${ACCOUNT}/token` } };
}

/** `paths` may be a list, as in KUBECONFIG. A missing file is passed over, and the first to have a name wins. */
export function currentContext(paths: string): Context {
  const found = (existsSync(paths) ? [paths] : paths.split(delimiter)).filter((path) => existsSync(path));
  if (found.length === 0) throw new Error(`there is no kubeconfig at ${paths}`);
  const files = found.map((path) => ({ path, content: parse(path) }));
  const entry = (kind: Kind, name: unknown): Fields | undefined => {
    for (const { path, content } of files) {
      const [named, twin] = content[`${kind}s`]?.filter((it) => it.name === name) ?? [];
      if (twin) throw new Error(`the kubeconfig ${path} has the ${kind} \`${String(name)}\` twice`);
      if (named) return resolved((named[kind] ?? {}) as Fields, dirname(path));
    }
    return undefined;
  };
  const context = entry('context', files.map(({ content }) => content['current-context']).find(Boolean));
  if (!context) throw new Error('the kubeconfig has no current context');
  const current = { cluster: entry('cluster', context.cluster) ?? {}, user: entry('user', context.user) ?? {} };
  const fault = faultOf(current);
  if (fault) throw new Error(`the current context of the kubeconfig ${fault}`);
  return current;
}

function parse(path: string): Kubeconfig {
  const text = readFileSync(path, 'utf8');
  let line: number | undefined;
  try {
    return text.trim() === '' ? {} : (load(text) ?? {});
  } catch (error) {
    line = error instanceof YAMLException ? error.mark?.line : undefined;
  }
  throw new Error(`the kubeconfig ${path} is malformed${line === undefined ? '' : ` at line ${line + 1}`}`);
}

/** For Go, an empty field is not set. A path is relative to the file that has it. */
function resolved(written: Fields, folder: string): Fields {
  const isSet = (value: unknown) => (typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value));
  const fields = Object.fromEntries(Object.entries(written).filter(([, value]) => isSet(value)));
  for (const key of PATHS) if (typeof fields[key] === 'string') fields[key] = resolve(folder, fields[key]);
  const exec = fields.exec as ExecPlugin | undefined;
  if (exec?.command?.includes('/')) fields.exec = { ...exec, command: resolve(folder, exec.command) };
  return fields;
}

function faultOf({ cluster, user }: Context): string | undefined {
  const has = (key: string) => key in cluster || key in user;
  const [conflict, unsupported] = [CONFLICTS.find((keys) => keys.every(has)), UNSUPPORTED.find(has)];
  const [provider, proxy] = [user['auth-provider'], cluster['proxy-url']];
  if (!cluster.server?.startsWith('https://')) return 'names no https:// server';
  if (conflict) return `has both \`${conflict[0]}\` and \`${conflict[1]}\``;
  if (unsupported) return `has \`${unsupported}\`, which is not supported`;
  if (provider && provider.name !== 'oidc') return 'has an `auth-provider` other than `oidc`; use `exec` in its place';
  if (proxy && !/^(https?|socks5):\/\//.test(proxy)) return 'has a `proxy-url` that is not http, https or socks5';
  if (hasCertificate(user) && !has('client-key') && !has('client-key-data')) return 'has a certificate with no key';
  return undefined;
}

export const hasCertificate = (user: User): boolean =>
  'client-certificate' in user || 'client-certificate-data' in user;
