// Answers that are recent enough to be used again. A rollout gives an Operand several passes within seconds.

import type { ObjectRef } from '../../../pkg/wasm/fitout.js';

/** In milliseconds: for what all Operands read, such as a Blueprint, and for what only one does. */
const SHARED_FOR = 2000;
const OWN_FOR = 10_000;

interface Entry {
  /** The Operand that it is kept for. Absent when it is for all. */
  reader: string | undefined;
  at: number;
  answer: Promise<unknown>;
}

/** Makes a read, or gives an earlier one's answer. `variant` tells apart the ways of reading one object. */
export type Reuse = <T>(
  target: ObjectRef,
  variant: string,
  read: () => Promise<T>,
  isGood: (answer: T) => boolean,
) => Promise<T>;

export const noReuse: Reuse = (_target, _variant, read) => read();

/**
 * An answer is dropped when its object is written or reported, and all are when any input or Operand is edited. So a
 * pass that an edit brings about sees everything that was stored before that edit.
 */
export class RecentReads {
  /** By the object's id, then by variant. */
  readonly #entries = new Map<string, Map<string, Entry>>();
  readonly #forgottenAt = new Map<string, number>();

  constructor(private readonly systemNamespace: string) {}

  for(operand: string): Reuse {
    return <T>(target: ObjectRef, variant: string, read: () => Promise<T>, isGood: (answer: T) => boolean) => {
      const isShared =
        target.kind === 'Blueprint' ||
        target.id === `/Namespace//${this.systemNamespace}` ||
        (target.namespace === this.systemNamespace && !operand.startsWith(`${target.namespace}/`));
      const reader = isShared ? undefined : operand;
      const variants = this.#entries.get(target.id) ?? new Map<string, Entry>();
      const known = variants.get(variant);
      if (known && known.reader === reader && this.#isValid(known)) return known.answer as Promise<T>;
      const answer = read();
      this.#entries.set(target.id, variants.set(variant, { reader, at: performance.now(), answer }));
      answer.then(
        (given) => isGood(given) || variants.delete(variant),
        () => variants.delete(variant),
      );
      return answer;
    };
  }

  forgetObject(id: string): void {
    this.#entries.delete(id);
  }

  forgetReader(operand: string): void {
    this.#forgottenAt.set(operand, performance.now());
  }

  /** Gives back the memory of what has expired. */
  sweep(): void {
    for (const [id, variants] of this.#entries) {
      if (![...variants.values()].some((entry) => this.#isValid(entry))) this.#entries.delete(id);
    }
    for (const [operand, at] of this.#forgottenAt)
      if (performance.now() - at > OWN_FOR) this.#forgottenAt.delete(operand);
  }

  #isValid({ reader, at }: Entry): boolean {
    const age = performance.now() - at;
    return reader === undefined ? age < SHARED_FOR : age < OWN_FOR && at > (this.#forgottenAt.get(reader) ?? 0);
  }

  clear(): void {
    this.#entries.clear();
  }
}
