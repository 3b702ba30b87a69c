// The command that gives the same result as the page.

import { join } from 'shlex';
import { toOptions, type Role, type Workspace } from './workspace.ts';

const flagOf = (name: string): string =>
  name === 'context' ? '--with' : `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

const asArgument = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

/** A folder stands for its files, as long as the page uses all of them as input. */
function inputsOf({ files }: Workspace, removed: string[]): string[] {
  const folderOf = (path: string): string => path.split('/')[0] ?? path;
  const inputs = new Set(
    files.filter(({ role, content }) => role === 'files' && content !== '').map(({ path }) => path),
  );
  const partial = new Set(
    [...files.map(({ path }) => path), ...removed].filter((path) => !inputs.has(path)).map(folderOf),
  );
  return [...new Set([...inputs].map((path) => (partial.has(folderOf(path)) ? path : folderOf(path))))];
}

export function commandLine(workspace: Workspace, removed: string[]): string {
  const given = (role: Role, path: string): string[] => (role === 'files' ? [] : [flagOf(role), asArgument(path)]);
  const flags = Object.entries(toOptions(workspace.settings)).flatMap(([name, value]: [string, unknown]) =>
    value === true ? [flagOf(name)] : [value].flat().flatMap((item) => [flagOf(name), String(item)]),
  );
  const files = workspace.files.flatMap(({ role, path }) => given(role, path));
  return join(['fitout', 'render', ...inputsOf(workspace, removed).map(asArgument), ...files, ...flags]);
}
