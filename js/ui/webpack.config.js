// What the builds of the preview and the console plugin have in common.

import { fileURLToPath } from 'node:url';
import { EsbuildPlugin } from 'esbuild-loader';
import MiniCssExtractPlugin from 'mini-css-extract-plugin';
import { recordBundled } from '../../scripts/lib/bundled.js';

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const localesDir = fromRoot('js/ui/locales');

/** A plugin that records what was read, for the bill of materials. */
const recordSources = (folder) => (compiler) => {
  compiler.hooks.thisCompilation.tap('recordSources', ({ hooks }) => {
    hooks.finishModules.tap('recordSources', (modules) => {
      recordBundled(
        folder,
        [...modules].flatMap((module) => module.nameForCondition() ?? []),
      );
    });
  });
};

export function baseConfig(folder) {
  return {
    mode: 'production',
    context: fromRoot(folder),
    output: {
      path: fromRoot(`${folder}/dist`),
      filename: '[name].[contenthash].js',
      assetModuleFilename: '[name].[contenthash][ext]',
      clean: true,
    },
    module: {
      rules: [
        { test: /\.tsx?$/, loader: 'esbuild-loader', options: { target: 'es2022' } },
        { test: /\.css$/, use: [MiniCssExtractPlugin.loader, 'css-loader'] },
        { include: fromRoot('examples'), type: 'asset/source' },
        // The console's SDK names its own modules without an extension.
        { test: /\.(js|tsx?)$/, resolve: { fullySpecified: false } },
      ],
    },
    optimization: { minimizer: [new EsbuildPlugin({ target: 'es2022', css: true })] },
    plugins: [
      new MiniCssExtractPlugin({ filename: '[name].[contenthash].css', ignoreOrder: true }),
      recordSources(folder),
    ],
    performance: false,
    stats: 'errors-warnings',
  };
}
