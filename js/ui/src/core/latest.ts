import { createContext } from 'react';
import type { Request } from './types.ts';

/** What is typed now, which may be ahead of a view's result. A context, so that a key redraws only what needs it. */
export const LatestRequest = createContext<Request | undefined>(undefined);
