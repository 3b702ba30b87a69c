import type { ClusterOutcome, ClusterPlace, ClusterTarget } from '../../../pkg/wasm/fitout.js';
import type { KubeObject } from './kube/api.ts';

export interface OperandObject extends KubeObject {
  spec?: { blueprint?: string };
  status?: { rollout?: { holdsPlace?: boolean } };
}

/** This many repairs, each within a minute of the last, mean that something is undoing them. */
const FIGHT = { repairs: 5, within: 60_000 };

/** What is kept of an Operand between passes. All of it can be worked out again from the cluster. */
export class Operand {
  readonly key: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly blueprint: string;
  /** Changes when the spec does, or deletion is asked for. Writes to status leave it alone. */
  edition = '';
  /** How many it had when last seen. */
  finalizers = 0;
  /** Read from status once. From then on this process is the only writer, and knows better than its watch. */
  place: ClusterPlace;
  /** What its last plan looked up. */
  needs: ClusterTarget[] = [];
  /** The ids that it plans. Absent when that may have changed. */
  claims: Promise<string[]> | undefined;
  report: Pick<ClusterOutcome, 'state' | 'nextExpiry' | 'lapsedOverrides'> | undefined;
  failures = 0;
  timer: NodeJS.Timeout | undefined;
  /** The version of each object that the last pass saw. */
  readonly seen = new Map<string, string>();
  readonly #news = new Map<string, string>();
  #due = false;
  #repairs = { count: 0, at: -Infinity };

  constructor({ metadata, spec, status }: OperandObject) {
    ({ namespace: this.namespace = '', name: this.name, uid: this.uid } = metadata);
    this.key = `${this.namespace}/${this.name}`;
    this.blueprint = spec?.blueprint ?? '';
    this.place = { namespace: this.namespace, name: this.name, holds: status?.rollout?.holdsPlace ?? false };
  }

  get target(): ClusterTarget {
    const { key, namespace, name } = this;
    return {
      id: `fitout.dev/Operand/${key}`,
      group: 'fitout.dev',
      version: 'v1alpha1',
      kind: 'Operand',
      namespace,
      name,
    };
  }

  get isFoughtOver(): boolean {
    return this.#repairs.count >= FIGHT.repairs && performance.now() - this.#repairs.at < FIGHT.within;
  }

  countRepair(): void {
    const earlier = performance.now() - this.#repairs.at < FIGHT.within ? this.#repairs.count : 0;
    this.#repairs = { count: earlier + 1, at: performance.now() };
  }

  /** A deletion names no owner, so a pass must say which objects are its own before it reads them. */
  expect(ids: string[]): void {
    for (const id of ids) if (!this.seen.has(id)) this.seen.set(id, 'unread');
  }

  /** With an object's id and version, a pass is called for only if the last one has not seen that version. */
  prompt(news?: { id: string; version: string }): void {
    if (news) this.#news.set(news.id, news.version);
    else this.#due = true;
  }

  /** Whether a pass is called for. Most of the news that a pass causes is of its own writes. */
  takePrompts(): boolean {
    const due = this.#due || [...this.#news].some(([id, version]) => this.seen.get(id) !== version);
    this.#due = false;
    this.#news.clear();
    return due;
  }
}
