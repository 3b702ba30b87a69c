// What the controller and `fitout-admission` do alike as they start.

import { readFileSync } from 'node:fs';
import manifest from '../../../package.json' with { type: 'json' };
import { createLog, describe, type Level, type Log } from './log.ts';

export interface Program<Options> {
  name: string;
  usage: string;
  /** Throws on wrong usage. */
  parse(args: string[], env: NodeJS.ProcessEnv): Options | 'help' | 'version';
  run(module: WebAssembly.Module, options: Options, log: Log): Promise<void>;
}

/** Gives the exit code. */
export async function runProgram<Options extends { logLevel: Level }>(program: Program<Options>): Promise<number> {
  let options;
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
  const log = createLog(options.logLevel);
  try {
    // Relative to the bundle, which is in pkg/dist.
    const file = new URL('../wasm/fitout_bg.wasm', import.meta.url);
    await program.run(new WebAssembly.Module(readFileSync(file)), options, log);
    return 0;
  } catch (error) {
    log.error('cannot run', { error: describe(error) });
    return 1;
  }
}
