// Rewrites docs/diagnostics.md after a change to the codes.

import { writeFileSync } from 'node:fs';
import { CODES_PAGE, codesPage } from './lib/codes.js';

writeFileSync(CODES_PAGE, codesPage());
