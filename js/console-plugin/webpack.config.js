import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import sdk from '@openshift-console/dynamic-plugin-sdk-webpack';
import CopyPlugin from 'copy-webpack-plugin';
import { baseConfig, fromRoot } from '../ui/webpack.config.js';

const base = baseConfig('js/console-plugin');
const { version } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));

// The console brings PatternFly's styles. The SDK leaves them out too, but looks for them only under this folder.
const styles = fromRoot('node_modules/@patternfly/react-styles/css');
const sheets = readdirSync(styles, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.css'));

export default {
  ...base,
  entry: {},
  resolve: { extensions: ['.js'], alias: Object.fromEntries(sheets.map((path) => [join(styles, path), false])) },
  plugins: [
    ...base.plugins,
    new sdk.ConsoleRemotePlugin({
      pluginMetadata: {
        name: 'fitout',
        version,
        displayName: 'Fitout',
        description:
          'Shows why each Operand runs the images and trusts the CAs that it does, and what a change would restart.',
        dependencies: { '@console/pluginAPI': '>=4.19.0-0' },
        exposedModules: {
          operandList: './src/operand/OperandList.tsx',
          operandDetails: './src/operand/OperandDetails.tsx',
          workloadTab: './src/operand/WorkloadTab.tsx',
          configuration: './src/configuration/ConfigurationPage.tsx',
          dashboard: './src/Dashboard.tsx',
          preview: './src/PreviewPage.tsx',
        },
      },
      sharedDynamicModuleSettings: { modulePaths: [fromRoot('node_modules')] },
    }),
    new CopyPlugin({ patterns: [{ from: '../ui/locales', to: 'locales' }, fromRoot('deploy/console/settings.json')] }),
  ],
};
