// npm test -- [STEP...]: sets up, builds, lints and tests.

import { main } from './lib/run.js';
import { runSteps } from './lib/steps.js';
import { SUITE } from './lib/suite.js';

await main(() => runSteps(SUITE));
