import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { type ExecStatus, runPlugin } from './exec-plugin.ts';
import { type Context, currentContext, hasCertificate, ownAccount, type User } from './kubeconfig.ts';

/** Tokens and client certificates are rotated on disk. */
const RELOAD_AFTER = 60_000;

/** Where the API server is and how to prove who we are: from a kubeconfig, or else from the pod's account. */
export class Credentials {
  #context: Context;
  #loadedAt = performance.now();
  #options: Promise<RequestOptions> | undefined;
  /** What the plugin gave. It holds until it expires or is refused. */
  #issued: ExecStatus | undefined;

  constructor(private readonly kubeconfig: string | undefined) {
    this.#context = this.#load();
  }

  get server(): string {
    return this.#context.cluster.server?.replace(/\/$/, '') ?? '';
  }

  /** The server has refused them, so read them again before the next request. */
  expire(): void {
    this.#loadedAt = -Infinity;
    this.#issued = undefined;
  }

  async options(): Promise<RequestOptions> {
    if (Date.parse(this.#issued?.expirationTimestamp ?? '') < Date.now()) this.expire();
    if (performance.now() - this.#loadedAt > RELOAD_AFTER) this.#reload();
    return (this.#options ??= this.#prepare().catch((error: unknown) => {
      this.expire();
      throw error;
    }));
  }

  #reload(): void {
    try {
      this.#context = this.#load();
    } catch (error) {
      // A file may be in the middle of its rotation, so what was read last serves until it is refused.
      if (this.#loadedAt === -Infinity) throw error;
    }
    this.#loadedAt = performance.now();
    this.#options = undefined;
  }

  #load(): Context {
    const { cluster, user } = this.kubeconfig === undefined ? ownAccount(process.env) : currentContext(this.kubeconfig);
    return { cluster, user: { ...user, token: tokenOf(user) } };
  }

  /** Has an `agent` only when a proxy calls for one: the library's own keeps no connection alive. */
  async #prepare(): Promise<RequestOptions> {
    const { cluster, user } = this.#context;
    // As in client-go, any other credential wins over a plugin.
    const plugin = user.token || user.username || hasCertificate(user) ? undefined : user.exec;
    const issued = (this.#issued = plugin && (this.#issued ?? (await runPlugin(plugin, cluster))));
    const encoded = (pem?: string) => pem && Buffer.from(pem).toString('base64');
    const [config, options]: [KubeConfig, RequestOptions] = [new KubeConfig(), {}];
    config.loadFromClusterAndUser(
      {
        name: 'cluster',
        server: this.server,
        caFile: cluster['certificate-authority'],
        caData: cluster['certificate-authority-data'],
        skipTLSVerify: cluster['insecure-skip-tls-verify'] === true,
        tlsServerName: cluster['tls-server-name'],
        // Go lets the proxy look the server's name up.
        proxyUrl: cluster['proxy-url']?.replace(/^socks5:/, 'socks5h:'),
      },
      {
        name: 'user',
        token: issued?.token ?? user.token,
        certFile: user['client-certificate'],
        certData: encoded(issued?.clientCertificateData) ?? user['client-certificate-data'],
        keyFile: user['client-key'],
        keyData: encoded(issued?.clientKeyData) ?? user['client-key-data'],
        username: user.username,
        password: user.password ?? '',
        impersonateUser: user.as,
        authProvider: user['auth-provider'],
      },
    );
    await config.applyToHTTPSOptions(options);
    if (!cluster['proxy-url']) delete options.agent;
    return options;
  }
}

/** The file wins over `token`, unless it cannot be read. */
function tokenOf({ token, tokenFile }: User): string | undefined {
  if (!tokenFile) return token;
  try {
    const read = readFileSync(tokenFile, 'utf8').trim();
    if (read === '') throw new Error(`the token file ${tokenFile} is empty`);
    return read;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}
