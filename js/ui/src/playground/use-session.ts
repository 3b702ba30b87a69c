// The preview's state: the workspace, the one that edits are compared with, and the file in the editor.

import { useEffect, useMemo, useState } from 'react';
import type { Location } from '../core/types.ts';
import { keepUnsaved, unsaved } from '../parts/unsaved.ts';
import { exampleWorkspace, firstFile, type Example } from './examples.ts';
import { isBlank, isSet, renamed, withFiles, type WorkFile, type Workspace } from './workspace.ts';

export interface Session {
  /** Absent once the user has brought files of their own. */
  example?: Example;
  workspace: Workspace;
  /** As it was opened. */
  original: Workspace;
  /** The paths of the files that the user has removed. */
  removed: string[];
  /** Absent until the files have given a result. */
  baseline?: Workspace;
  /** The file in the editor. */
  path?: string;
  reveal?: { line: number };
  /** Counts the times that text was replaced from outside the editor. */
  loads: number;
  /** Counts the times that all files were replaced. */
  openings: number;
}

export interface Actions {
  openExample: (example: Example) => void;
  openBlank: () => void;
  /** Replaces the files that are open. */
  open: (files: WorkFile[]) => void;
  add: (files: WorkFile[]) => void;
  create: () => void;
  remove: (path: string) => void;
  show: (at: Location) => void;
  edit: (change: (workspace: Workspace) => Workspace) => void;
  setBaseline: () => void;
  /** A workspace of this opening has given a result. The first becomes the baseline. */
  noteResult: (workspace: Workspace, openings: number) => void;
}

const KEPT = 'preview';

export const isEdited = ({ workspace, original }: Session): boolean =>
  workspace.files !== original.files || Object.values(workspace.settings).some(isSet);

/** A certificate file may hold a key, so it is shown only when the user asks for it. */
const fileToShow = (workspace: Workspace): string | undefined =>
  firstFile({ ...workspace, files: workspace.files.filter(({ role }) => role === 'files') });

function opened(workspace: Workspace, { loads, openings }: Pick<Session, 'loads' | 'openings'>): Session {
  return {
    workspace,
    original: workspace,
    removed: [],
    path: fileToShow(workspace),
    loads: loads + 1,
    openings: openings + 1,
  };
}

function added(session: Session, files: WorkFile[]): Session {
  const path = files.find(({ role }) => role === 'files')?.path ?? session.path;
  const workspace = withFiles(session.workspace, files);
  // More manifests are more of what runs, and no edit of it. New text for an open file is one.
  const isNew = ({ path, role, content }: WorkFile): boolean =>
    role === 'files' && content !== '' && !session.workspace.files.some((open) => open.path === path);
  const baseline = session.baseline && withFiles(session.baseline, files.filter(isNew));
  return { ...session, workspace, baseline, path, reveal: undefined, loads: session.loads + 1 };
}

const emptyFile = (path: string): WorkFile => ({ path, content: '', role: 'files' });
const blank = (): Workspace => ({ files: [emptyFile('manifests.yaml')], settings: {} });

/** Settings that were made on an empty page are meant for the files that follow. */
const replaced = (session: Session, files: WorkFile[]): Session =>
  opened({ files, settings: isBlank(session.workspace) ? session.workspace.settings : {} }, session);

export function useSession(): [Session, Actions] {
  const [session, update] = useState(
    () => (unsaved(KEPT) as Session | undefined) ?? opened(blank(), { loads: 0, openings: 0 }),
  );
  useEffect(() => keepUnsaved(KEPT, isEdited(session) ? session : undefined), [session]);
  const actions = useMemo<Actions>(
    () => ({
      openExample: (example) => update((old) => ({ ...opened(exampleWorkspace(example), old), example })),
      openBlank: () => update((old) => opened(blank(), old)),
      open: (files) => update((old) => replaced(old, files)),
      add: (files) => update((old) => added(old, files)),
      create: () => update((old) => added(old, renamed(old.workspace.files, [emptyFile('file.yaml')]))),
      remove: (path) =>
        update((old) => {
          const workspace = { ...old.workspace, files: old.workspace.files.filter((file) => file.path !== path) };
          return { ...old, workspace, removed: [...old.removed, path], path: fileToShow(workspace), reveal: undefined };
        }),
      show: ({ file, line }) =>
        update((old) => ({ ...old, path: file, reveal: line === undefined ? undefined : { line } })),
      edit: (change) =>
        update((old) => {
          const workspace = change(old.workspace);
          return { ...old, workspace, baseline: isBlank(workspace) ? undefined : old.baseline };
        }),
      setBaseline: () => update((old) => ({ ...old, baseline: old.workspace })),
      noteResult: (baseline, openings) =>
        update((old) => (old.baseline || old.openings !== openings ? old : { ...old, baseline })),
    }),
    [],
  );
  return [session, actions];
}
