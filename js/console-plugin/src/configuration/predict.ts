// Asks the core what a configuration's edits would do.

import { callCore } from '../../../ui/src/core/client.ts';
import type { Diagnostic, Diff } from '../../../ui/src/core/types.ts';
import { keyLines, yamlFile, type TextFile } from '../cluster/files.ts';
import { configMapWith, editedData, type Data, type Snapshot } from './snapshot.ts';

export interface Outcome {
  /** Those in the configuration. Each has a key as its `file`, and counts lines within that key's text. */
  diagnostics: Diagnostic[];
  /** The configuration has an error. */
  isBroken: boolean;
  /** The ids that the plan looked up, and that the user may not read. */
  hidden: string[];
  diff: Diff;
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

/** The inputs are gathered again, as a flag can bring in a component that reads more of the cluster. */
export async function predict(snapshot: Snapshot, edits: Data): Promise<Outcome> {
  const file = yamlFile(configMapWith(snapshot, editedData(snapshot, edits)));
  const edited = await snapshot.requestWith(file);
  const [{ diagnostics }, diff] = await Promise.all([
    callCore('plan', edited),
    callCore('diff', { old: { ...snapshot.running, now: edited.now }, new: edited }),
  ]);
  const own = diagnostics.filter((diagnostic) => diagnostic.file === file.path);
  return {
    diagnostics: placeInKeys(own, file),
    isBroken: own.some(({ severity }) => severity === 'error'),
    hidden: edited.unreadable,
    diff,
  };
}
