// Bundles the controller into one file. Importing the Kubernetes client whole would double its memory.

import { build } from 'esbuild';

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ['src/main.ts'],
  outfile: '../../pkg/dist/controller.js',
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  alias: { 'node-fetch': './src/kube/node-fetch.ts' },
  minifyWhitespace: true,
  lineLimit: 200,
  // Some of the libraries are CommonJS, and require Node's own modules.
  banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
});
