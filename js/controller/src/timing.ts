import timers from 'node:timers/promises';

/** Waits, but no longer than until the signal. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await timers.setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Up to a fifth less, so that what failed together does not come back together. */
export const jitter = (milliseconds: number): number => milliseconds * (1 - Math.random() / 5);

/** The pause after this many failures in a row. */
export const backoff = (failures: number, longest: number): number => jitter(Math.min(125 * 2 ** failures, longest));
