// The page of diagnostic codes, from the comments in the Rust source.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './tools.js';

export const CODES_PAGE = join(root, 'docs/diagnostics.md');

const INTRODUCTION = `# Diagnostics

A diagnostic has a \`code\`, a \`severity\`, a \`message\`, and where they apply \`help\`, \`file\`, \`line\`, \`column\` and
\`operand\`. Match on the code: it keeps its name and meaning in every release, while the wording may change.

\`operand\` is \`NAMESPACE/NAME\`. For a resource of a kind that a Blueprint accepts, it is \`KIND/NAMESPACE/NAME\`. The flag
\`--operand\` takes both forms.

An **error** blocks the Operand that it concerns. A **warning** does so only under \`--strict\`, and \`--allow CODE\` makes it a
**note**. One code can come with different severities: a fault in an optional CA source, for one, is only a warning.
`;

export function codesPage() {
  const source = readFileSync(join(root, 'src/diagnostic/code.rs'), 'utf8');
  const parts = source.matchAll(/^ {4}\/\/ (?<section>.+)\.$|^ {4}\/\/\/ (?<meaning>.+)\n {4}\w+ = "(?<code>.+)",$/gm);
  const lines = [...parts].map(({ groups: { section, meaning, code } = {} }) =>
    section ? `\n## ${section}\n\n| Code | Meaning |\n|---|---|\n` : `| \`${String(code)}\` | ${String(meaning)} |\n`,
  );
  return INTRODUCTION + lines.join('');
}
