// npm run setup

import { installAllTools } from './lib/install.js';
import { main } from './lib/run.js';

await main(installAllTools);
