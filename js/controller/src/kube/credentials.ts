import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { load } from 'js-yaml';

/** Tokens and client certificates are rotated on disk. */
const RELOAD_AFTER = 60_000;

/** Where the API server is and how to prove who we are: from a kubeconfig, or else from the pod's account. */
export class Credentials {
  #config: KubeConfig;
  #loadedAt = performance.now();
  #options: Promise<RequestOptions> | undefined;

  constructor(private readonly kubeconfig: string | undefined) {
    this.#config = this.#load();
  }

  get server(): string {
    return this.#config.getCurrentCluster()?.server.replace(/\/$/, '') ?? '';
  }

  /** The server has refused them, so read them again before the next request. */
  expire(): void {
    this.#loadedAt = -Infinity;
  }

  async options(): Promise<RequestOptions> {
    if (performance.now() - this.#loadedAt > RELOAD_AFTER) {
      this.#config = this.#load();
      this.#loadedAt = performance.now();
      this.#options = undefined;
    }
    return (this.#options ??= this.#prepare().catch((error: unknown) => {
      this.expire();
      throw error;
    }));
  }

  /** Has an `agent` only when a proxy calls for one: the library's own keeps no connection alive. */
  async #prepare(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    await this.#config.applyToHTTPSOptions(options);
    if (!this.#config.getCurrentCluster()?.proxyUrl) delete options.agent;
    return options;
  }

  #load(): KubeConfig {
    const config = new KubeConfig();
    if (this.kubeconfig === undefined) config.loadFromCluster();
    else loadFile(config, this.kubeconfig);
    if (!config.getCurrentCluster()?.server.startsWith('https://')) {
      throw new Error('the current context of the kubeconfig names no https:// server');
    }
    return config;
  }
}

/** The library passes over a user's `tokenFile`, and would ask as nobody. */
function loadFile(config: KubeConfig, path: string): void {
  config.loadFromFile(path);
  const user = config.getCurrentUser();
  tellExecPlugin(config);
  const { users } = load(readFileSync(path, 'utf8')) as { users?: { name: string; user?: { tokenFile?: string } }[] };
  const tokenFile = users?.find(({ name }) => name === user?.name)?.user?.tokenFile;
  if (!user || !tokenFile) return;
  Object.assign(user, { token: readFileSync(resolve(dirname(path), tokenFile), 'utf8').trim() });
}

interface ExecPlugin {
  apiVersion?: string;
  provideClusterInfo?: boolean;
  env?: { name: string; value: string }[] | null;
}

/** The library leaves out KUBERNETES_EXEC_INFO, by which a plugin knows what to print and that nobody can type. */
function tellExecPlugin(config: KubeConfig): void {
  const [plugin, cluster] = [config.getCurrentUser()?.exec as ExecPlugin | undefined, config.getCurrentCluster()];
  if (!plugin || !cluster) return;
  const described = () => ({
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
  });
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? described() : undefined };
  const value = JSON.stringify({ kind: 'ExecCredential', apiVersion: plugin.apiVersion, spec });
  plugin.env = [...(plugin.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }];
}
