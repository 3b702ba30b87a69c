// The CAs that expire next, each with all the Operands that trust it.

import type { UpcomingExpiry } from '@fitout/ui/core/types.ts';
import type { Operand } from './models.ts';

export interface Authority extends UpcomingExpiry {
  key: string;
  operands: Operand[];
}

/** A status names this many. For a later CA, an Operand that trusts it could be missing. */
const KNOWN = 10;

export function nextAuthorities(operands: Operand[]): Authority[] {
  const authorities = new Map<string, Authority>();
  for (const operand of operands) {
    for (const expiry of operand.status?.bundle?.upcoming ?? []) {
      const key = `${expiry.notAfter} ${expiry.subject}`;
      const authority = authorities.get(key) ?? { ...expiry, key, operands: [] };
      if (authority.operands.at(-1) !== operand) authority.operands.push(operand);
      authorities.set(key, authority);
    }
  }
  return [...authorities.values()].sort((a, b) => (a.key < b.key ? -1 : 1)).slice(0, KNOWN);
}
