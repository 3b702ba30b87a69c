// Runs a credential plugin as client-go does where nobody can type.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Cluster, ExecPlugin } from './kubeconfig.ts';

export interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

function described({ 'certificate-authority': path, extensions, ...cluster }: Cluster): object {
  return {
    ...cluster,
    ...(path && { 'certificate-authority-data': readFileSync(path, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/** The parser's own error would quote a token. */
function parse(printed: string): { apiVersion?: string; status?: ExecStatus } {
  try {
    return (JSON.parse(printed) as object | null) ?? {};
  } catch {
    return {};
  }
}

export async function runPlugin(plugin: ExecPlugin, cluster: Cluster): Promise<ExecStatus> {
  const { apiVersion, command } = plugin;
  if (!command || !apiVersion) throw new Error("the kubeconfig's `exec` needs a `command` and an `apiVersion`");
  const fault = (what: string) => new Error(`the credential plugin ${command} ${what}`);
  if (plugin.interactiveMode === 'Always') throw fault('needs a terminal, as its `interactiveMode` is `Always`');
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? described(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
  };
  const child = spawn(command, plugin.args ?? [], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [printed, complaint] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (child.exitCode !== 0) throw fault(`has failed: ${complaint.trim()}`);
  const { apiVersion: answered, status } = parse(printed);
  if (answered !== apiVersion || !status) throw fault(`has printed no ExecCredential of ${apiVersion}`);
  const parts = [status.clientCertificateData, status.clientKeyData].filter(Boolean).length;
  if (parts === 1 || (parts === 0 && !status.token)) throw fault('must give a token, or a certificate with its key');
  return status;
}
