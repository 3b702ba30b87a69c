// Asks the core what a configuration's edits would do.

import { callCore } from '@fitout/ui/core/client.ts';
import type { Diagnostic, Diff, Review } from '@fitout/ui/core/types.ts';
import type { Problem } from '@fitout/ui/parts/Diagnostics.tsx';
import { keyLines, yamlFile, type TextFile } from '../cluster/files.ts';
import type { Gathered } from '../cluster/inputs.ts';
import { idOf, keyOf } from '../cluster/models.ts';
import { isStuck } from '../parts/status.tsx';
import { configMapWith, editedData, type Data, type Snapshot } from './snapshot.ts';

export interface Outcome extends Pick<Review, 'wasPaused' | 'isPaused' | 'repaired'> {
  /** The edits that it is for, which typing may have overtaken. */
  edits: Data;
  /** Those in the configuration. Each has a key as its `file`, and counts lines within that key's text. */
  diagnostics: Diagnostic[];
  /** The configuration has an error. */
  isBroken: boolean;
  /** The errors that the edits bring about elsewhere, such as an image of a Blueprint that a new policy refuses. */
  introduced: Problem[];
  /** The ids that the plan looked up, and that the user may not read. */
  hidden: string[];
  /** Absent when no Operand is known to take changes. */
  diff: Diff | undefined;
}

/** The page cannot open that file, so it names it. */
const withSource = ({ file, ...fault }: Diagnostic): Problem => ({ ...fault, source: file });

/** A fault that several Operands have is listed once, and names none of them. */
export function eachOnce(problems: Problem[]): Problem[] {
  const seen = new Map<string, Problem>();
  for (const problem of problems) {
    const key = `${problem.source ?? ''} ${problem.message}`;
    seen.set(key, seen.has(key) ? { ...problem, operand: undefined } : problem);
  }
  return [...seen.values()];
}

/** The editor shows one key at a time, so a line of the whole ConfigMap becomes a line of a key. */
function placeInKeys(diagnostics: Diagnostic[], file: TextFile): Diagnostic[] {
  const keys = keyLines(file);
  const placed = diagnostics.map(({ line = 0, ...diagnostic }) => {
    const start = keys.findLast((key) => key.line <= line);
    const at = { file: start?.key, line: start && Math.max(1, line - start.line), column: undefined };
    return { ...diagnostic, ...at, operand: undefined };
  });
  // Each Operand repeats a fault in what they share.
  return [...new Map(placed.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic])).values()];
}

/** Only the controller knows of a missing account or a refused apply, so the Operands that it blocks are left out. */
async function compare(
  { operands, isForPolicy }: Snapshot,
  sides: { old: Gathered; new: Gathered },
  { repaired, repair }: Review,
): Promise<Diff | undefined> {
  const apart = new Set(operands.filter((operand) => isStuck(operand) || repaired.includes(keyOf(operand))).map(idOf));
  // Given no Operand, the core would make one up.
  if (!isForPolicy && apart.size === operands.length) return repaired.length > 0 ? repair : undefined;
  const free = (side: Gathered): Gathered => ({ ...side, files: side.files.filter(({ path }) => !apart.has(path)) });
  const diff = await callCore('diff', { old: free(sides.old), new: free(sides.new) });
  return {
    ...diff,
    added: [...diff.added, ...repair.added],
    removed: [...diff.removed, ...repair.removed],
    restarts: [...diff.restarts, ...repair.restarts],
    images: [...diff.images, ...repair.images],
  };
}

/** The inputs are gathered again, as a flag can bring in a component that reads more of the cluster. */
export async function predict(snapshot: Snapshot, edits: Data): Promise<Outcome> {
  const file = yamlFile(configMapWith(snapshot, editedData(snapshot, edits)));
  const edited = await snapshot.requestWith(file);
  const sides = { old: { ...snapshot.running, now: edited.now }, new: edited };
  const statuses = Object.fromEntries(snapshot.operands.map((operand) => [keyOf(operand), operand.status ?? {}]));
  const review = await callCore('review', { ...sides, statuses });
  const own = review.diagnostics.filter((diagnostic) => diagnostic.file === file.path);
  return {
    edits,
    diagnostics: placeInKeys(own, file),
    isBroken: own.some(({ severity }) => severity === 'error'),
    introduced: eachOnce(review.introduced.filter((fault) => fault.file !== file.path).map(withSource)),
    wasPaused: review.wasPaused,
    isPaused: review.isPaused,
    hidden: edited.unreadable,
    repaired: review.repaired,
    diff: await compare(snapshot, sides, review),
  };
}
