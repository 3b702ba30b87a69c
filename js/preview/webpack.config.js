import HtmlPlugin from 'html-webpack-plugin';
import { baseConfig } from '@fitout/ui/webpack';

const base = baseConfig('js/preview');

export default {
  ...base,
  entry: './src/main.tsx',
  plugins: [...base.plugins, new HtmlPlugin({ template: 'src/index.html', favicon: 'src/icon.svg' })],
};
