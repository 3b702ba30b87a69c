import { delimiter, join } from 'node:path';
import { root, targetDir, toolEnv } from '../../../scripts/lib/tools.js';
import { run } from './processes.js';

export const CHART = join(root, 'deploy/chart');

/** Runs Helm against a test's cluster, with its own state in that cluster's folder. Its plugin finds `fitout`. */
export function helm(plane, ...args) {
  const homes = ['DATA', 'CACHE', 'CONFIG'].map((name) => [`HELM_${name}_HOME`, plane.file('helm')]);
  const PATH = join(targetDir, 'debug') + delimiter + toolEnv.PATH;
  const env = { ...toolEnv, ...Object.fromEntries(homes), PATH };
  return run('helm', [...args, '--kubeconfig', plane.kubeconfig], { env });
}
