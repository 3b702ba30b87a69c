import type {
  ClusterClaim,
  ClusterInput,
  ClusterOutcome,
  ClusterPass,
  ClusterSetup,
  ClusterTarget,
} from '../../../pkg/wasm/fitout.js';
import { type Cluster, perform } from './calls.ts';
import { startPass } from './core.ts';
import type { Operand } from './operands.ts';
import { read, type Source, type Sources } from './sources.ts';
import { inParallel } from './timing.ts';
import type { Watches } from './watches.ts';

const CALLS_AT_ONCE = 8;

/** Runs the core's passes: it loads what they need, and makes the calls that they ask for. */
export class Reconciler {
  /** The Blueprints whose Operands may plan objects in any namespace. */
  clusterScoped = new Set<string>();

  constructor(
    private readonly setup: ClusterSetup,
    private readonly cluster: Cluster,
    private readonly sources: Sources,
    private readonly watches: Watches,
    private readonly operands: ReadonlyMap<string, Operand>,
  ) {}

  /** Gives nothing when the Operand is gone. */
  async reconcile(operand: Operand): Promise<ClusterOutcome | undefined> {
    operand.seen.clear();
    const pass = await this.#plan(operand, operand.seen);
    if (!pass) return undefined;
    try {
      operand.claims = Promise.resolve(pass.claims());
      return await this.#run(operand, pass);
    } finally {
      pass.free();
    }
  }

  async #run(operand: Operand, pass: ClusterPass): Promise<ClusterOutcome> {
    for (;;) {
      const step = pass.next();
      switch (step.do) {
        case 'queue': {
          // Nothing is awaited between looking at the places and taking one.
          const holders = this.#others(operand).filter(
            (other) => other.blueprint === operand.blueprint && other.place.holds,
          );
          operand.place = pass.admit(JSON.stringify(holders.map(({ place }) => place)));
          break;
        }
        case 'claim':
          pass.contest(JSON.stringify(await this.#rivalClaims(operand, step.ids, step.namespaces)));
          break;
        case 'call':
          await inParallel(step.calls, CALLS_AT_ONCE, async (call) => {
            pass.answer(call.slot, JSON.stringify(await perform(this.cluster, call)));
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
    const pass = await this.#plan(operand, new Map()).catch(() => undefined);
    const claims = pass?.claims() ?? [];
    pass?.free();
    return claims;
  }

  /** A plan names what it looked up. It is made again until all of that was there to be found. */
  async #plan(operand: Operand, seen: Map<string, string>): Promise<ClusterPass | undefined> {
    const loaded = new Map<string, [string, Source][]>();
    const load = (needs: ClusterTarget[]) =>
      inParallel(needs, CALLS_AT_ONCE, async (need) => void loaded.set(need.id, await this.#load(need)));
    const [object] = await Promise.all([read(this.cluster, operand.target, false), load(operand.needs)]);
    if (object.is === 'absent') return undefined;
    if (object.is === 'unreadable') throw new Error("the controller's account may not read this Operand");
    for (;;) {
      const sources = [...loaded.values()].flat();
      const pass = startPass(this.#input(object.text(), sources));
      operand.needs = pass.needs();
      const missing = operand.needs.filter(({ id }) => !loaded.has(id));
      if (missing.length === 0) {
        for (const [id, source] of sources) seen.set(id, source.is === 'present' ? source.version : '');
        return pass;
      }
      pass.free();
      await load(missing);
    }
  }

  #input(operand: string, sources: [string, Source][]): ClusterInput {
    return {
      setup: this.setup,
      operand,
      sources: sources.flatMap(([id, source]) => (source.is === 'present' ? [{ id, text: source.text() }] : [])),
      unreadable: sources.filter(([, source]) => source.is === 'unreadable').map(([id]) => id),
      now: new Date().toISOString().replace(/\.\d+/, ''),
    };
  }

  async #load(need: ClusterTarget): Promise<[string, Source][]> {
    if (need.kind === 'Blueprint' || need.kind === 'ConfigMap') return [[need.id, await this.sources.current(need)]];
    const members = this.watches.members(need.group, need.kind);
    if (members === 'unreadable') return [[need.id, { is: 'unreadable' }]];
    return Promise.all(members.map(async ({ target, version }) => [target.id, await this.sources.at(target, version)]));
  }
}
