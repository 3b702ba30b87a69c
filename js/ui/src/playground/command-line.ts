// The command that gives the same result as the page.

import { join } from 'shlex';
import { toOptions, type Role, type WorkFile, type Workspace } from './workspace.ts';

const flagOf = (name: string): string =>
  name === 'context' ? '--with' : `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

const asArgument = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

/** A folder stands for its files, as long as the page uses all of them as input. */
function inputsOf({ files }: Workspace, original: Workspace): string[] {
  const folderOf = ({ path }: WorkFile): string => path.split('/')[0] ?? path;
  const inputs = files.filter(({ role }) => role === 'files');
  const paths = new Set(inputs.map(({ path }) => path));
  const broken = new Set([...files, ...original.files].filter(({ path }) => !paths.has(path)).map(folderOf));
  return [...new Set(inputs.map((file) => (broken.has(folderOf(file)) ? file.path : folderOf(file))))];
}

/** `original` is the workspace as it was opened. */
export function commandLine(workspace: Workspace, original: Workspace): string {
  const given = (role: Role, path: string): string[] => (role === 'files' ? [] : [flagOf(role), asArgument(path)]);
  const flags = Object.entries(toOptions(workspace.settings)).flatMap(([name, value]: [string, unknown]) =>
    value === true ? [flagOf(name)] : [value].flat().flatMap((item) => [flagOf(name), String(item)]),
  );
  const files = workspace.files.flatMap(({ role, path }) => given(role, path));
  return join(['fitout', 'render', ...inputsOf(workspace, original).map(asArgument), ...files, ...flags]);
}
