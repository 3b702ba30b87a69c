// The folders of examples/, built into the page.

import { byPath } from './read-files.ts';
import type { Workspace } from './workspace.ts';

const sources = import.meta.webpackContext('../../../../examples', {
  recursive: true,
  regExp: /^\.\/.*\.(ya?ml|json)$/,
});

export const EXAMPLES = [
  'air-gap',
  'llama-stack',
  'cloud-controller',
  'hosted-cluster',
  'autoscaler',
  'llama-stack-operator',
  'feed-reader',
  'pod-policy',
] as const;
export type Example = (typeof EXAMPLES)[number];

export function exampleWorkspace(name: Example): Workspace {
  const files = sources
    .keys()
    .filter((key) => key.startsWith(`./${name}/`) || key === `./${name}.yaml`)
    .map((key) => ({ path: key.slice('./'.length), content: sources(key) as string, role: 'files' as const }));
  return { files: files.sort(byPath), settings: {} };
}

/** The files whose edits show the most, in order. */
const OPEN_FIRST = [/^[^/]+\/(config|settings|infrastructure)\.yaml$/, /blueprint\.yaml$/];

export function firstFile({ files }: Workspace): string | undefined {
  const preferred = OPEN_FIRST.flatMap((pattern) => files.filter(({ path }) => pattern.test(path)));
  return (preferred[0] ?? files[0])?.path;
}
