// The names, versions, columns and fields of the CRDs.
import { loadAll } from 'js-yaml';

function fields(path, schema) {
  return [
    `${path}: ${schema.type ?? 'any'}`,
    ...(schema['x-kubernetes-preserve-unknown-fields'] ? [`${path} keeps unknown fields`] : []),
    ...(schema.enum ?? []).map((value) => `${path} allows ${value}`),
    ...(schema.required ?? []).map((name) => `${path} requires ${name}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => fields(`${path}.${name}`, field)),
    ...(schema.items ? fields(`${path}[]`, schema.items) : []),
    ...(typeof schema.additionalProperties === 'object' ? fields(`${path}.*`, schema.additionalProperties) : []),
  ];
}

export function crdNames(build) {
  return loadAll(build.fitout(['crds'])).flatMap(({ metadata, spec: { names, scope, versions } }) => [
    `${names.kind} is ${metadata.name}, ${scope}`,
    ...[...(names.shortNames ?? []), ...(names.categories ?? [])].map((name) => `${names.kind} is listed by ${name}`),
    ...versions
      .filter(({ served }) => served)
      .flatMap(({ name, schema, subresources = {}, additionalPrinterColumns = [] }) => {
        const kind = `${name}/${names.kind}`;
        return [
          ...Object.keys(subresources).map((subresource) => `${kind} has the subresource ${subresource}`),
          ...additionalPrinterColumns.map((column) => `${kind} has the column ${column.name}`),
          ...fields(kind, schema.openAPIV3Schema),
        ];
      }),
  ]);
}
