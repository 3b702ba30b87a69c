// Turns the cluster's objects into files for the core. A file's path is its object's id.

import { Document, visit } from 'yaml';
import { idOf, type Resource, withoutManagedFields } from './models.ts';

export interface TextFile {
  path: string;
  content: string;
}

function trimmed(object: Resource): Resource {
  const annotations = { ...object.metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration': undefined };
  // A copy by way of JSON also drops the keys that are undefined.
  return JSON.parse(
    JSON.stringify({
      apiVersion: object.apiVersion,
      kind: object.kind,
      ...withoutManagedFields(object, { annotations }),
    }),
  ) as Resource;
}

export const jsonFile = (object: Resource): TextFile => ({
  path: idOf(object),
  content: JSON.stringify(trimmed(object)),
});

/** For objects whose lines are shown to the user. */
export function yamlFile(object: Resource): TextFile {
  const document = new Document(trimmed(object), { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // The core reads YAML as kubectl does, where more texts are numbers than in either version of the standard.
      if (typeof node.value === 'string' && /^[^a-z]/i.test(node.value) && !node.value.includes('\n'))
        node.type = 'QUOTE_DOUBLE';
    },
  });
  return { path: idOf(object), content: document.toString({ lineWidth: 0, blockQuote: 'literal' }) };
}
