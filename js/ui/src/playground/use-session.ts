// The preview's state: the workspace, the one that edits are compared with, and the file in the editor.

import { useMemo, useState } from 'react';
import type { Location } from '../core/types.ts';
import { EXAMPLES, exampleWorkspace, firstFile, type Example } from './examples.ts';
import { unusedPath, withFiles, type WorkFile, type Workspace } from './workspace.ts';

export interface Session {
  /** Absent once the user has brought files of their own. */
  example?: Example;
  workspace: Workspace;
  /** As it was opened. */
  original: Workspace;
  baseline: Workspace;
  /** The file in the editor. */
  path?: string;
  reveal?: { line: number };
  /** Counts the times that text was replaced from outside the editor. */
  loads: number;
}

export interface Actions {
  openExample: (example: Example) => void;
  openBlank: () => void;
  /** Replaces the files that are open. */
  open: (files: WorkFile[]) => void;
  add: (files: WorkFile[]) => void;
  drop: (files: WorkFile[]) => void;
  create: () => void;
  remove: (path: string) => void;
  show: (at: Location) => void;
  edit: (change: (workspace: Workspace) => Workspace) => void;
  setBaseline: () => void;
}

function opened(workspace: Workspace, loads: number, example?: Example): Session {
  // A certificate file may hold a key, so it is shown only when the user asks for it.
  const path = firstFile({ ...workspace, files: workspace.files.filter(({ role }) => role === 'files') });
  return { example, workspace, original: workspace, baseline: workspace, path, loads };
}

function added(session: Session, files: WorkFile[]): Session {
  const path = files.find(({ role }) => role === 'files')?.path ?? session.path;
  return {
    ...session,
    workspace: withFiles(session.workspace, files),
    path,
    reveal: undefined,
    loads: session.loads + 1,
  };
}

const replaced = (session: Session, files: WorkFile[]): Session => opened({ files, options: {} }, session.loads + 1);

/** Manifests take the place of an example, or of nothing. They never displace the user's work. */
function dropped(session: Session, files: WorkFile[]): Session {
  const { example, workspace, original } = session;
  const isPristine = example ? workspace === original : workspace.files.every(({ content }) => content === '');
  return isPristine && files.some(({ role }) => role === 'files') ? replaced(session, files) : added(session, files);
}

const emptyFile = (path: string): WorkFile => ({ path, content: '', role: 'files' });

export function useSession(): [Session, Actions] {
  const [session, update] = useState(() => opened(exampleWorkspace(EXAMPLES[0]), 0, EXAMPLES[0]));
  const actions = useMemo<Actions>(
    () => ({
      openExample: (example) => update(({ loads }) => opened(exampleWorkspace(example), loads + 1, example)),
      openBlank: () => update((old) => replaced(old, [emptyFile('manifests.yaml')])),
      open: (files) => update((old) => replaced(old, files)),
      add: (files) => update((old) => added(old, files)),
      drop: (files) => update((old) => dropped(old, files)),
      create: () => update((old) => added(old, [emptyFile(unusedPath(old.workspace))])),
      remove: (path) =>
        update((old) => {
          const workspace = { ...old.workspace, files: old.workspace.files.filter((file) => file.path !== path) };
          return { ...old, workspace, path: opened(workspace, 0).path, reveal: undefined };
        }),
      show: ({ file, line }) =>
        update((old) => ({ ...old, path: file, reveal: line === undefined ? undefined : { line } })),
      edit: (change) => update((old) => ({ ...old, workspace: change(old.workspace) })),
      setBaseline: () => update((old) => ({ ...old, baseline: old.workspace })),
    }),
    [],
  );
  return [session, actions];
}
