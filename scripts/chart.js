// npm run chart: copies the manifests in deploy/ into the chart, as Helm reads nothing outside its folder.

import { writeFileSync } from 'node:fs';
import { chartFiles } from './lib/manifests.js';

for (const [path, text] of chartFiles()) writeFileSync(path, text);
