import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'react';

export interface Answer<T> {
  /** The latest one that arrived. While `stale`, it belongs to an earlier question. */
  value: T | undefined;
  error: Error | undefined;
  stale: boolean;
  retry: () => void;
}

type Question<T> = () => Promise<T>;

interface Outcome<T> {
  question: Question<T>;
  value?: T;
  error?: Error;
}

export const toError = (cause: unknown): Error => (cause instanceof Error ? cause : new Error(String(cause)));

/**
 * Asks `question` whenever it changes. One is asked at a time, and those overtaken meanwhile are skipped,
 * so fast typing builds no queue.
 */
export function useAnswer<T>(question: Question<T>): Answer<T> {
  const [outcome, setOutcome] = useState<Outcome<T>>();
  const queue = useRef<{ next?: Question<T>; busy: boolean; mounted: boolean }>({ busy: false, mounted: true });

  const ask = useCallback(async (newest: Question<T>) => {
    const state = queue.current;
    state.next = newest;
    if (state.busy) return;
    state.busy = true;
    while (state.next) {
      const question = state.next;
      state.next = undefined;
      const result = await question().then(
        (value) => ({ value }),
        (cause: unknown) => ({ error: toError(cause) }),
      );
      if (state.mounted) setOutcome({ question, ...result });
    }
    state.busy = false;
  }, []);

  // Before the page is drawn, so that the worker does not wait for that.
  useLayoutEffect(() => void ask(question), [ask, question]);
  useEffect(() => {
    const state = queue.current;
    return () => void Object.assign(state, { mounted: false, next: undefined });
  }, []);

  const retry = useCallback(() => {
    setOutcome((last) => last && { ...last, error: undefined, question: () => last.question() });
    void ask(question);
  }, [ask, question]);

  return { value: outcome?.value, error: outcome?.error, stale: outcome?.question !== question, retry };
}
