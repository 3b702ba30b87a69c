#!/usr/bin/env node
import '../memory.ts';
import { runProgram } from '../program.ts';
import { FAMILIES } from './metrics.ts';
import { NAME, type Options, parseOptions, USAGE } from './options.ts';
import { serve } from './serve.ts';

process.exitCode = await runProgram<Options>({
  name: NAME,
  usage: USAGE,
  parse: parseOptions,
  families: FAMILIES,
  run: serve,
});
