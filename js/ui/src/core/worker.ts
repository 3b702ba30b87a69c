// Runs the core off the page's thread. A worker that is loaded by URL may also compile Wasm where the page may not.

import { expose } from 'comlink';
import { call } from '../../../../pkg/src/core.ts';

expose(call);
