// What the controller and `fitout-admission` do alike as they start.

import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import manifest from '../../../package.json' with { type: 'json' };
import { Api } from './kube/api.ts';
import { Credentials } from './kube/credentials.ts';
import { Discovery } from './kube/discovery.ts';
import type { WatchEnvironment } from './kube/watch.ts';
import { createLog, describe, type Log } from './log.ts';
import { type Families, Metrics } from './metrics.ts';
import type { SharedOptions } from './options.ts';

/** Long enough for the slowest admission webhook. */
const REQUEST_TIMEOUT = 35_000;

export interface Surroundings {
  name: string;
  module: WebAssembly.Module;
  options: SharedOptions;
  credentials: Credentials;
  metrics: Metrics;
  log: Log;
  /** The process is about to end. */
  closed: AbortSignal;
  /** Connections to the API server, which end with the signal. */
  environmentUntil(signal: AbortSignal): WatchEnvironment;
}

export interface Program<Options> {
  name: string;
  usage: string;
  /** Throws on wrong usage. */
  parse(args: string[], env: NodeJS.ProcessEnv): Options | 'help' | 'version';
  families: Families;
  run(around: Surroundings, options: Options): Promise<void>;
}

/** Gives the exit code. */
export async function runProgram<Options extends SharedOptions>(program: Program<Options>): Promise<number> {
  let options: ReturnType<typeof program.parse>;
  try {
    options = program.parse(process.argv.slice(2), process.env);
  } catch (error) {
    process.stderr.write(`error: ${describe(error)}\nhelp: see ${program.name} --help\n`);
    return 2;
  }
  if (typeof options === 'string') {
    process.stdout.write(options === 'help' ? program.usage : `${program.name} ${manifest.version}\n`);
    return 0;
  }
  const { name } = program;
  const [log, closed] = [createLog(options.logLevel), new AbortController()];
  setMaxListeners(0, closed.signal);
  try {
    // Relative to the bundle, which is in pkg/dist.
    const module = new WebAssembly.Module(readFileSync(new URL('../wasm/fitout_bg.wasm', import.meta.url)));
    const [credentials, metrics] = [new Credentials(options.kubeconfig), new Metrics(program.families)];
    const timeout = options.watchTimeout;
    const environmentUntil = (signal: AbortSignal): WatchEnvironment => {
      const api = new Api(credentials, signal, Math.min(REQUEST_TIMEOUT, timeout * 2), name);
      return { api, discovery: new Discovery(api), log, timeout };
    };
    await program.run(
      { name, module, options, credentials, metrics, log, closed: closed.signal, environmentUntil },
      options,
    );
    return 0;
  } catch (error) {
    log.error('cannot run', { error: describe(error) });
    return 1;
  } finally {
    closed.abort();
  }
}
