// Each kind of public name, and how to list it. A release keeps each list in `KIND.txt`, one name a line.
import { commandNames } from './commands.js';
import { crdNames } from './crds.js';
import { packageNames } from './package.js';
import { resultNames } from './results.js';

export const NAMES = { commands: commandNames, package: packageNames, results: resultNames, crds: crdNames };
