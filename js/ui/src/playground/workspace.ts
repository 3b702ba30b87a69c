// The files and settings that the user is trying out, and the request that they make.

import type { File, Options, Request } from '../core/types.ts';

/** What a file is given as: a path on the command line, `--with`, or the flag of that name. */
export type Role = 'files' | 'context' | 'overrides' | 'images' | 'lock' | 'caBundle' | 'optionalCaBundle';

export interface WorkFile extends File {
  role: Role;
  /** It has been typed in since it was read. */
  isEdited?: boolean;
}

export type Word = 'namespace' | 'release' | 'platform' | 'profile' | 'proxy';
/** Typed as one text, with commas or spaces between the items. */
export type Words = 'catchAll' | 'mirror' | 'fromNamespace' | 'noProxy' | 'allow';
export type Picked = 'enable' | 'disable' | 'imagePath' | 'ignoreImage';

/** The controls, as the user left them. */
export type Settings = Partial<Record<Word | Words, string> & Record<Picked, string[]> & { disconnected: boolean }>;

export interface Workspace {
  files: WorkFile[];
  settings: Settings;
}

const itemsOf = (text = ''): string[] => text.split(/[\s,]+/).filter(Boolean);

/** The options that are not files. */
export function toOptions({ catchAll, mirror, fromNamespace, noProxy, allow, ...others }: Settings): Options {
  return {
    ...Object.fromEntries(Object.entries(others).filter(([, value]) => value)),
    mirror: [...itemsOf(mirror), ...itemsOf(catchAll).map((host) => `*=${host}`)],
    fromNamespace: itemsOf(fromNamespace),
    noProxy: itemsOf(noProxy),
    allow: itemsOf(allow),
  };
}

export function toRequest({ files, settings }: Workspace): Request {
  const having = (wanted: Role): File[] =>
    files.filter(({ role }) => role === wanted).map(({ path, content }) => ({ path, content }));
  return {
    files: having('files'),
    context: having('context'),
    options: {
      ...toOptions(settings),
      overrides: having('overrides')[0],
      images: having('images')[0],
      lock: having('lock')[0],
      caBundle: having('caBundle'),
      optionalCaBundle: having('optionalCaBundle'),
    },
    now: new Date().toISOString(),
  };
}

export const isSet = (value: Settings[keyof Settings]): boolean => (Array.isArray(value) ? value.length > 0 : !!value);

export const isBlank = ({ files }: Workspace): boolean => files.every(({ content }) => content === '');

/** A file with the path of an existing one replaces its content, and keeps its place and role. */
export function withFiles(workspace: Workspace, added: WorkFile[]): Workspace {
  const files = new Map(workspace.files.map((file) => [file.path, file]));
  for (const file of added) files.set(file.path, { ...file, role: files.get(file.path)?.role ?? file.role });
  return { ...workspace, files: [...files.values()] };
}

/** The paths of the open files whose text `added` would replace. */
export function clashesWith({ files }: Workspace, added: WorkFile[]): string[] {
  const open = new Map(files.map(({ path, content }) => [path, String(content)]));
  const differs = ({ path, content }: WorkFile): boolean => ![undefined, '', String(content)].includes(open.get(path));
  return added.filter(differs).map(({ path }) => path);
}

/** Numbers each file whose path is taken, by an open file or by an earlier one of `added`. */
export function renamed(open: WorkFile[], added: WorkFile[]): WorkFile[] {
  const taken = new Set(open.map(({ path }) => path));
  return added.map((file) => {
    let path = file.path;
    for (let number = 2; taken.has(path); number += 1) path = file.path.replace(/(\.[^./]*)?$/, `-${number}$1`);
    taken.add(path);
    return { ...file, path };
  });
}

export function withChange(workspace: Workspace, path: string, change: Partial<WorkFile>): Workspace {
  return { ...workspace, files: workspace.files.map((file) => (file.path === path ? { ...file, ...change } : file)) };
}

export function withSettings(workspace: Workspace, change: Settings): Workspace {
  return { ...workspace, settings: { ...workspace.settings, ...change } };
}

/** Puts `item` in a list of the settings, or takes it out. */
export function withPick(workspace: Workspace, list: Picked, item: string, isIn: boolean): Workspace {
  const others = (workspace.settings[list] ?? []).filter((other) => other !== item);
  return withSettings(workspace, { [list]: isIn ? [...others, item] : others });
}

export function withSwitch(workspace: Workspace, name: string, enabled: boolean): Workspace {
  const [own, opposite] = enabled ? (['enable', 'disable'] as const) : (['disable', 'enable'] as const);
  // Switching back undoes the what-if, which leaves the choice to the files again.
  const undoes = workspace.settings[opposite]?.includes(name) ?? false;
  return withPick(workspace, undoes ? opposite : own, name, !undoes);
}
