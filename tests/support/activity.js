// These run in the page. They tell when it has finished, which no fixed time can.

/** Before the page's own scripts: notes each request and each call to a worker, from its start to its answer. */
export function trackActivity() {
  const activity = (window.activity = { pending: new Set(), started: 0 });
  const begin = (work) => {
    activity.started += 1;
    activity.pending.add(work);
  };

  const follow = (owner, name) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const work = { name: `${name} ${args[0] ?? this.url}` };
      begin(work);
      return original.apply(this, args).finally(() => activity.pending.delete(work));
    };
  };
  follow(window, 'fetch');
  for (const body of ['json', 'text']) follow(Response.prototype, body);

  // Comlink answers each message with one message.
  window.Worker = class extends Worker {
    #calls = [];

    constructor(...args) {
      super(...args);
      this.addEventListener('message', () => activity.pending.delete(this.#calls.shift()));
    }

    postMessage(...args) {
      super.postMessage(...args);
      const work = { name: 'a call to the worker' };
      this.#calls.push(work);
      begin(work);
    }

    terminate() {
      for (const work of this.#calls.splice(0)) activity.pending.delete(work);
      super.terminate();
    }
  };

  for (const type of ['transitionrun', 'animationstart']) addEventListener(type, () => (activity.started += 1), true);
  new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.ariaBusy === 'true')) activity.started += 1;
  }).observe(document, { subtree: true, attributeFilter: ['aria-busy'] });

  /** What the page is still doing. */
  activity.unfinished = () => [
    ...(document.querySelector('.fitout') ? [] : ['the first view']),
    ...(document.querySelector('[aria-busy=true], .fitout-loading') ? ['a busy view'] : []),
    ...(document.fonts.status === 'loading' ? ['a font'] : []),
    ...[...activity.pending].map(({ name }) => name),
    ...document
      .getAnimations()
      .filter(({ playState, effect }) => playState === 'running' && effect.getTiming().iterations !== Infinity)
      .map((animation) => `the animation of ${animation.animationName ?? animation.transitionProperty}`),
  ];
}

/** Gives what is unfinished. An answer leads to the next question only after React has drawn it and run its effects. */
export async function unfinished() {
  const { activity } = window;
  // Looking again from here costs far less than another call from the test.
  for (let look = 0; look < 25 && activity.unfinished().length > 0; look += 1) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  const { started } = activity;
  for (let frame = 0; frame < 2 && activity.unfinished().length === 0; frame += 1) {
    await new Promise(requestAnimationFrame);
    // The lowest priority, so that every task that is due runs first.
    await scheduler.postTask(() => {}, { priority: 'background' });
  }
  const work = activity.unfinished();
  return work.length > 0 || activity.started === started ? work : ['work that has only just ended'];
}
