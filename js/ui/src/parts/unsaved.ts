// Work that is saved nowhere. It outlives its page, as a link in the console leaves a page without any warning.

const kept = new Map<string, unknown>();

addEventListener('beforeunload', (event) => {
  if (kept.size > 0) event.preventDefault();
});

/** While anything is kept, the browser asks before it leaves. `undefined` lets go of it. */
export function keepUnsaved(name: string, work: unknown): void {
  if (work === undefined) kept.delete(name);
  else kept.set(name, work);
}

export const unsaved = (name: string): unknown => kept.get(name);
