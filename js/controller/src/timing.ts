import timers from 'node:timers/promises';

/** Waits, but no longer than until the signal. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await timers.setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Up to a fifth less, so that what failed together does not come back together. */
export const jitter = (milliseconds: number): number => milliseconds * (1 - Math.random() / 5);

/** The pause after this many failures in a row. */
export const backoff = (failures: number, longest: number): number => jitter(Math.min(125 * 2 ** failures, longest));

/** Does `work` for each item, a few at a time. After a failure it starts no more, and throws once all have ended. */
export async function inParallel<T>(items: T[], limit: number, work: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.toReversed();
  const failures: unknown[] = [];
  const worker = async () => {
    for (let item = waiting.pop(); item !== undefined && failures.length === 0; item = waiting.pop()) {
      await work(item).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}
