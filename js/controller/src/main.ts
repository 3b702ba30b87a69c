#!/usr/bin/env node
import './memory.ts';
import bindings from './bindings.js';
import { Core } from './core.ts';
import { type Options, parseOptions, USAGE } from './options.ts';
import { runProgram } from './program.ts';
import { serve } from './serve.ts';

process.exitCode = await runProgram<Options>({
  name: 'fitout-controller',
  usage: USAGE,
  parse: parseOptions,
  run: (module, options, log) =>
    serve(new Core(module, bindings, Math.max(options.leaseDuration / 3, 5000)), options, log),
});
