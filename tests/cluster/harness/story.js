// Tests that each go on from the one before, in a cluster that is too costly to set up for each.
import { test } from 'node:test';

/** Gives a stand-in for `test`. A step that runs alone, or out of turn, first plays the steps before it. */
export function story(startOver) {
  const steps = [];
  /** The index of the step that the cluster is ready for. */
  let next = Infinity;
  let failure;
  return (title, step) => {
    const index = steps.push({ title, step }) - 1;
    test(title, async () => {
      if (failure) throw failure;
      if (next > index) {
        await startOver();
        next = 0;
      }
      try {
        for (; next <= index; next++) await steps[next].step();
      } catch (error) {
        failure = new Error(`another step of the story failed: ${steps[next].title}`);
        throw error;
      }
    });
  };
}
