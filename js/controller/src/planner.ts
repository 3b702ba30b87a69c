import type { ClusterInput, ClusterObstacle, ClusterSetup, ClusterTarget } from '../../../pkg/wasm/fitout.js';
import type { Cluster } from './calls.ts';
import { type Core, Overrun, type Pass } from './core.ts';
import { MEBIBYTE } from './memory.ts';
import type { Operand } from './operands.ts';
import { read, type Source, type Sources } from './sources.ts';
import { inParallel } from './timing.ts';
import type { Watches } from './watches.ts';

const READS_AT_ONCE = 8;
/** Of ConfigMaps, for one Operand. Each is copied several times on its way into the core. */
const MOST_MEBIBYTES = 12;

/** By the id of a need: the objects that answer it, with their ids. */
type Loaded = Map<string, [string, Source][]>;

/** Starts the core's passes, with everything that they look up. */
export class Planner {
  constructor(
    private readonly core: Core,
    private readonly setup: ClusterSetup,
    private readonly cluster: Cluster,
    private readonly sources: Sources,
    private readonly watches: Watches,
  ) {}

  /**
   * A plan names what it looked up, and is made again until all of that was there to be found. `seen` is given their
   * versions. Gives nothing when the Operand is gone.
   */
  async plan(operand: Operand, seen?: Map<string, string>): Promise<Pass | undefined> {
    const loaded: Loaded = new Map();
    // What the last plan needed is only a guess, and may be the very thing that has been taken out.
    const guess = this.#load(operand.needs, loaded).catch(() => loaded.clear());
    const [text] = await Promise.all([this.#read(operand), guess]);
    if (text === undefined) return undefined;
    for (;;) {
      const sources = [...loaded.values()].flat();
      const pass = this.core.startPass(this.#input(text, sources));
      operand.needs = pass.needs();
      if (operand.needs.every(({ id }) => loaded.has(id))) {
        for (const [id, source] of sources) seen?.set(id, source.is === 'present' ? source.version : '');
        return pass;
      }
      pass.free();
      await this.#load(operand.needs, loaded);
    }
  }

  /** The pass for an Operand that could not be planned. */
  async refuse(operand: Operand, obstacle: ClusterObstacle): Promise<Pass | undefined> {
    const text = await this.#read(operand);
    return text === undefined ? undefined : this.core.startPass({ ...this.#input(text, []), obstacle });
  }

  async #read(operand: Operand): Promise<string | undefined> {
    const object = await read(this.cluster, operand.target, false);
    if (object.is === 'unreadable') throw new Error("the controller's account may not read this Operand");
    return object.is === 'present' ? object.text() : undefined;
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

  async #load(needs: ClusterTarget[], loaded: Loaded): Promise<void> {
    let size = 0;
    await inParallel(needs, READS_AT_ONCE, async (need) => {
      const found = loaded.get(need.id) ?? (await this.#find(need));
      loaded.set(need.id, found);
      const source = found[0]?.[1];
      if (need.kind === 'ConfigMap' && source?.is === 'present') size += source.size;
      if (size > MOST_MEBIBYTES * MEBIBYTE) {
        throw new Overrun({ of: 'sources', mebibytes: MOST_MEBIBYTES }, 'its ConfigMaps are too large');
      }
    });
  }

  async #find(need: ClusterTarget): Promise<[string, Source][]> {
    if (need.kind === 'Blueprint' || need.kind === 'ConfigMap') return [[need.id, await this.sources.current(need)]];
    const members = this.watches.members(need.group, need.kind);
    if (members === 'unreadable') return [[need.id, { is: 'unreadable' }]];
    return Promise.all(members.map(async ({ target, version }) => [target.id, await this.sources.at(target, version)]));
  }
}
