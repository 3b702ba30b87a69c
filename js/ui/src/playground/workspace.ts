// The files and options that the user is trying out, and the request that they make.

import type { File, Options, Request } from '../core/types.ts';

/** What a file is given as: a path on the command line, `--with`, or the flag of that name. */
export type Role = 'files' | 'context' | 'overrides' | 'images' | 'caBundle' | 'optionalCaBundle';

export interface WorkFile extends File {
  role: Role;
  /** It has been typed in since it was read. */
  isEdited?: boolean;
}

export interface Workspace {
  files: WorkFile[];
  options: Options;
}

export function toRequest({ files, options }: Workspace): Request {
  const having = (wanted: Role): File[] =>
    files.filter(({ role }) => role === wanted).map(({ path, content }) => ({ path, content }));
  return {
    files: having('files'),
    context: having('context'),
    options: {
      ...options,
      overrides: having('overrides')[0],
      images: having('images')[0],
      caBundle: having('caBundle'),
      optionalCaBundle: having('optionalCaBundle'),
    },
    now: new Date().toISOString(),
  };
}

/** A file with the path of an existing one replaces its content, and keeps its place and role. */
export function withFiles(workspace: Workspace, added: WorkFile[]): Workspace {
  const files = new Map(workspace.files.map((file) => [file.path, file]));
  for (const file of added) files.set(file.path, { ...file, role: files.get(file.path)?.role ?? file.role });
  return { ...workspace, files: [...files.values()] };
}

/** The paths of the files whose edits would be lost, if `gone` were replaced or removed. */
export function editedAmong({ files }: Workspace, gone: WorkFile[]): string[] {
  const paths = new Set(gone.map(({ path }) => path));
  return files.filter(({ path, isEdited }) => isEdited && paths.has(path)).map(({ path }) => path);
}

export function withChange(workspace: Workspace, path: string, change: Partial<WorkFile>): Workspace {
  return { ...workspace, files: workspace.files.map((file) => (file.path === path ? { ...file, ...change } : file)) };
}

export function withSwitch(workspace: Workspace, name: string, enabled: boolean): Workspace {
  const { enable = [], disable = [] } = workspace.options;
  const place = (names: string[], here: boolean): string[] => [
    ...names.filter((other) => other !== name),
    ...(here ? [name] : []),
  ];
  // Switching back undoes the what-if, which leaves the choice to the files again.
  const undoes = (enabled ? disable : enable).includes(name);
  const options = {
    ...workspace.options,
    enable: place(enable, enabled && !undoes),
    disable: place(disable, !enabled && !undoes),
  };
  return { ...workspace, options };
}

export function unusedPath({ files }: Workspace): string {
  let number = 1;
  while (files.some(({ path }) => path === `file-${number}.yaml`)) number += 1;
  return `file-${number}.yaml`;
}
