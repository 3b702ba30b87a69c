// The command line beside kustomize.

import { tool } from '../../scripts/lib/tools.js';
import { JOB_ARGS, NAMESPACE, RULES, assertSameObjects, jobFiles } from '../lib/job.js';
import { beside, folderOf, outputOf, processCost } from '../lib/measure.js';
import { releaseCli } from '../lib/subjects.js';

const OBJECTS = 1000;

export default async function* cli() {
  const kustomization = JSON.stringify({ resources: ['manifests.yaml'], namespace: NAMESPACE, images: RULES });
  const folder = folderOf({ ...jobFiles(OBJECTS), 'kustomization.yaml': kustomization });
  /** @type {import('../lib/measure.js').Command} */
  const fitout = [releaseCli(), ...JOB_ARGS];
  /** @type {import('../lib/measure.js').Command} */
  const kustomize = [tool('kustomize'), 'build'];

  assertSameObjects(outputOf(fitout, folder), outputOf(kustomize, folder), OBJECTS);
  yield* await beside(
    ['fitout render, 1,000 objects', processCost(fitout, folder)],
    ['kustomize build', processCost(kustomize, folder)],
    300,
  );
}
