import type { ClusterClaim, ClusterObstacle, ClusterOutcome } from '../../../pkg/wasm/fitout.js';
import { type Cluster, perform } from './calls.ts';
import { Overrun, type Pass } from './core.ts';
import { ApiError } from './kube/api.ts';
import type { Log } from './log.ts';
import type { Operand } from './operands.ts';
import type { Planner } from './planner.ts';
import { inParallel } from './timing.ts';

const CALLS_AT_ONCE = 8;
/** Fewer failed reads in a row are a hiccup, and stay out of status. */
const QUIET_FAILURES = 3;

/** Runs the core's passes, making the calls that they ask for. */
export class Reconciler {
  /** The Blueprints whose Operands may plan objects in any namespace. */
  clusterScoped = new Set<string>();

  constructor(
    private readonly planner: Planner,
    private readonly cluster: Cluster,
    private readonly operands: ReadonlyMap<string, Operand>,
    private readonly log: Log,
  ) {}

  /** Gives nothing when the Operand is gone. */
  async reconcile(operand: Operand): Promise<ClusterOutcome | undefined> {
    operand.seen.clear();
    let obstacle: ClusterObstacle;
    try {
      return await this.#attempt(operand, await this.planner.plan(operand, operand.seen));
    } catch (error) {
      // The error itself is let go: its stack trace keeps a trapped instance alive.
      obstacle = this.#obstacle(operand, error);
    }
    return this.#attempt(operand, await this.planner.refuse(operand, obstacle));
  }

  /** What status is to say of an error. One that it need not tell of is thrown again. */
  #obstacle(operand: Operand, error: unknown): ClusterObstacle {
    if (error instanceof ApiError && operand.failures >= QUIET_FAILURES)
      return { of: 'server', message: error.message };
    if (!(error instanceof Overrun)) throw error;
    this.log.warn('a plan went past a limit', { operand: operand.key, error: error.message });
    return error.limit;
  }

  async #attempt(operand: Operand, pass: Pass | undefined): Promise<ClusterOutcome | undefined> {
    if (!pass) return undefined;
    try {
      const claims = pass.claims();
      operand.claims = Promise.resolve(claims);
      operand.expect(claims);
      return await this.#run(operand, pass);
    } finally {
      pass.free();
    }
  }

  async #run(operand: Operand, pass: Pass): Promise<ClusterOutcome> {
    for (;;) {
      const step = pass.next();
      switch (step.do) {
        case 'queue': {
          // Nothing is awaited between looking at the places and taking one.
          const holders = this.#others(operand).filter(
            (other) => other.blueprint === operand.blueprint && other.place.holds,
          );
          operand.place = pass.admit(holders.map(({ place }) => place));
          break;
        }
        case 'claim':
          pass.contest(await this.#rivalClaims(operand, step.ids, step.namespaces));
          break;
        case 'call':
          await inParallel(step.calls, CALLS_AT_ONCE, async (call) => {
            pass.answer(call.slot, await perform(this.cluster, call));
          });
          break;
        case 'finish':
          return step.outcome;
      }
    }
  }

  #others(operand: Operand): Operand[] {
    return [...this.operands.values()].filter((other) => other !== operand);
  }

  async #rivalClaims(operand: Operand, ids: string[], namespaces: string[]): Promise<ClusterClaim[]> {
    const wanted = new Set(ids);
    const claims: ClusterClaim[] = [];
    for (const other of this.#others(operand)) {
      if (!namespaces.includes(other.namespace) && !this.clusterScoped.has(other.blueprint)) continue;
      const planned = await (other.claims ??= this.#claims(other));
      claims.push(...planned.filter((id) => wanted.has(id)).map((id) => ({ id, operand: other.key })));
    }
    return claims;
  }

  /** One that cannot be planned claims nothing. It is checked against the others when it can be. */
  async #claims(operand: Operand): Promise<string[]> {
    let pass;
    try {
      pass = await this.planner.plan(operand);
      return pass?.claims() ?? [];
    } catch {
      return [];
    } finally {
      pass?.free();
    }
  }
}
