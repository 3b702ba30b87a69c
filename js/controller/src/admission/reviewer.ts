import type * as wasm from '../../../../pkg/wasm/fitout.js';
import type { KubeObject } from '../kube/api.ts';
import type { WatchEnvironment } from '../kube/watch.ts';
import { describe } from '../log.ts';
import { Feed } from './feed.ts';

/** Reviews pods from memory. An instance of the core that traps is replaced, and told everything again. */
export class Reviewer {
  readonly feed: Feed;
  /** By name. */
  readonly statuses = new Map<string, Partial<wasm.PodPolicyStatus>>();
  readonly #known = new Map<string, string>();
  #core: wasm.Reviewer;

  constructor(
    private readonly instantiate: () => wasm.Reviewer,
    private readonly environment: WatchEnvironment,
  ) {
    this.#core = instantiate();
    this.feed = new Feed(this.#core.watches(), (id, object) => this.#observe(id, object), environment);
  }

  /** Absent when `body` is not an AdmissionReview. */
  review(policy: string, body: string): wasm.Reviewed | undefined {
    try {
      const verdict = this.#core.review(policy, body);
      if (verdict) return verdict;
    } catch (error) {
      this.#recover(error);
    }
    return admitUnchanged(body);
  }

  #observe(id: string, object?: KubeObject & { status?: wasm.PodPolicyStatus }): void {
    const [, kind, , name = ''] = id.split('/');
    if (kind === 'PodPolicy' && object) this.statuses.set(name, object.status ?? {});
    else if (kind === 'PodPolicy') this.statuses.delete(name);
    delete object?.metadata.annotations;
    const json = object && JSON.stringify(object);
    try {
      this.#known.delete(id);
      this.#core.observe(id, json);
      if (json) this.#known.set(id, json);
    } catch (error) {
      this.#recover(error);
    }
  }

  #recover(error: unknown): void {
    this.environment.log.error('the core has trapped, and is started afresh', { error: describe(error) });
    this.#core = this.instantiate();
    for (const [id, json] of this.#known) this.#core.observe(id, json);
  }
}

function admitUnchanged(body: string): wasm.Reviewed | undefined {
  let uid;
  try {
    ({ uid } = (JSON.parse(body) as { request: { uid: unknown } }).request);
  } catch {
    return undefined;
  }
  const response = { uid, allowed: true, warnings: ['PodPolicy: the pod is not fitted, as its review failed'] };
  const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
  return { response: JSON.stringify(review), result: 'fault' };
}
