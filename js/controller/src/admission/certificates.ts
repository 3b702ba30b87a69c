import type { Api } from '../kube/api.ts';

/** All in PEM. */
export interface Material {
  cert: string;
  key: string;
  /** What the API server is to trust. */
  caBundle: string;
}

/** Where the webhook's serving certificate comes from. */
export interface Certificates {
  /** Absent until there is one. It is a new object whenever it changes. */
  readonly material: Material | undefined;
  /** Called often, by the leader alone. `registered` is the bundle that the API server is known to have. */
  renew(api: Api, registered: string | undefined): Promise<void>;
  stop(): void;
}
