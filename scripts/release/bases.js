// Fetches base images, with skopeo. A base is a registry reference, `oci:FOLDER[:TAG]` or `oci-archive:FILE[:TAG]`.

import { Failure, run } from '../lib/run.js';
import { toolIn } from '../lib/tools.js';
import { sha256 } from './archive.js';

/** @param {string} base */
const isLayout = (base) => /^oci(-archive)?:/.test(base);

/** @param {string} base */
const sourceOf = (base) => (isLayout(base) ? base : `docker://${base}`);

/** Most machines have no signature policy, and without one skopeo copies nothing. @param {string[]} args */
const skopeo = (...args) => run(toolIn('skopeo', 'skopeo'), ['--insecure-policy', ...args], { stdio: 'pipe' });

/** Checks that a base can be read, and names it so that a tag which moves cannot change it. @param {string} base */
export function pinBase(base) {
  // skopeo refuses a tag beside a digest.
  const [, repository = '', digest] = /^(.*?)(?::[\w.-]+)?(@.+)?$/.exec(base) ?? [];
  const asked = digest && !isLayout(base) ? repository + digest : base;
  try {
    const manifest = skopeo('inspect', '--raw', sourceOf(asked));
    return isLayout(base) ? base : `${repository}@sha256:${sha256(manifest)}`;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(`cannot read the base ${base}: ${error.message}\nhelp: name another with --base IMAGE=BASE`);
  }
}

/**
 * Copies one architecture of a base into a new OCI layout. A base that has only one is copied whichever it is.
 * @param {string} base
 * @param {string} architecture
 * @param {string} layout
 * @returns {boolean} False if the base lists its architectures, and this is not among them.
 */
export function fetchBase(base, architecture, layout) {
  const platform = ['--override-os', 'linux', '--override-arch', architecture];
  try {
    skopeo(...platform, 'copy', '--quiet', '--remove-signatures', '--format', 'oci', sourceOf(base), `oci:${layout}`);
    return true;
  } catch (error) {
    if (error instanceof Failure && /no image found in .* for architecture/.test(error.message)) return false;
    throw error;
  }
}
