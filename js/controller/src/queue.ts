/** While both lanes have keys, one in this many is a routine one. */
const ROUTINE_SHARE = 4;

/** Keys to work on, in the order and lanes that the core gives. A key is held once however often it is added, and never worked on twice at a time. */
export class Queue {
  readonly #urgent = new Set<string>();
  readonly #routine = new Set<string>();
  readonly #active = new Map<string, Promise<void>>();
  #open = false;
  #urgentInARow = 0;

  /** `work` must not throw. */
  constructor(
    private readonly workers: number,
    private readonly work: (key: string) => Promise<void>,
  ) {}

  get size(): number {
    return this.#urgent.size + this.#routine.size + this.#active.size;
  }

  /** Routine keys mostly wait for the others, so that an edit is not stuck behind a resync. */
  add(key: string, lane: 'urgent' | 'routine' = 'urgent'): void {
    if (lane === 'urgent') {
      this.#routine.delete(key);
      this.#urgent.add(key);
    } else if (!this.#urgent.has(key)) {
      this.#routine.add(key);
    }
    this.#fill();
  }

  open(): void {
    this.#open = true;
    this.#fill();
  }

  /** Starts nothing more, and waits for what has started. */
  async close(): Promise<void> {
    this.#open = false;
    await Promise.all(this.#active.values());
  }

  #fill(): void {
    while (this.#open && this.#active.size < this.workers) {
      const [urgent, routine] = [this.#firstIdle(this.#urgent), this.#firstIdle(this.#routine)];
      const key = this.#urgentInARow >= ROUTINE_SHARE - 1 ? (routine ?? urgent) : (urgent ?? routine);
      if (key === undefined) return;
      this.#urgentInARow = key === routine || routine === undefined ? 0 : this.#urgentInARow + 1;
      this.#urgent.delete(key);
      this.#routine.delete(key);
      this.#active.set(key, this.#run(key));
    }
  }

  #firstIdle(lane: Set<string>): string | undefined {
    for (const key of lane) if (!this.#active.has(key)) return key;
    return undefined;
  }

  async #run(key: string): Promise<void> {
    // Whatever else arrived with this key is added before the work looks.
    await new Promise(setImmediate);
    await this.work(key);
    this.#active.delete(key);
    this.#fill();
  }
}
