// Bundles the controller and `fitout-admission` into one file each. Importing the Kubernetes client whole would double its memory.

import { resolve } from 'node:path';
import { build } from 'esbuild';
import { recordBundled } from '../../scripts/lib/bundled.js';

/**
 * Makes src/bindings.d.ts true, by wrapping wasm-bindgen's module in a function.
 * @type {import('esbuild').Plugin}
 */
const bindings = {
  name: 'bindings',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\/bindings\.js$/ }, ({ path }) => ({ path, namespace: 'bindings' }));
    bundler.onLoad({ filter: /./, namespace: 'bindings' }, async () => {
      const { outputFiles } = await build({
        absWorkingDir: import.meta.dirname,
        entryPoints: ['../../pkg/wasm/fitout.js'],
        format: 'iife',
        globalName: 'bindings',
        // A finaliser would call into an instance that has trapped, at a time when nothing can catch what it throws.
        define: { FinalizationRegistry: 'undefined', 'import.meta.url': 'undefined' },
        write: false,
      });
      return { contents: `export default function () { ${outputFiles[0]?.text ?? ''} return bindings; }` };
    });
  },
};

const { metafile } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: { controller: 'src/main.ts', admission: 'src/admission/main.ts' },
  outdir: '../../pkg/dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  alias: { 'node-fetch': './src/kube/node-fetch.ts' },
  plugins: [bindings],
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
  // Some of the libraries are CommonJS, and require Node's own modules.
  banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
});

const sources = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
recordBundled(
  'js/controller',
  sources.map((path) => resolve(import.meta.dirname, path)),
);
