#!/usr/bin/env node
import './memory.ts';
import { readFileSync } from 'node:fs';
import manifest from '../../../package.json' with { type: 'json' };
import bindings from './bindings.js';
import { Core } from './core.ts';
import { createLog, describe } from './log.ts';
import { parseOptions, USAGE } from './options.ts';
import { serve } from './serve.ts';

async function main(): Promise<number> {
  let options;
  try {
    options = parseOptions(process.argv.slice(2), process.env);
  } catch (error) {
    process.stderr.write(`error: ${describe(error)}\nhelp: see fitout-controller --help\n`);
    return 2;
  }
  if (typeof options === 'string') {
    process.stdout.write(options === 'help' ? USAGE : `fitout-controller ${manifest.version}\n`);
    return 0;
  }
  const log = createLog(options.logLevel);
  try {
    // Relative to the bundle, pkg/dist/controller.js.
    const file = new URL('../wasm/fitout_bg.wasm', import.meta.url);
    const module = new WebAssembly.Module(readFileSync(file));
    await serve(new Core(module, bindings, Math.max(options.leaseDuration / 3, 5000)), options, log);
    return 0;
  } catch (error) {
    log.error('cannot run', { error: describe(error) });
    return 1;
  }
}

process.exitCode = await main();
