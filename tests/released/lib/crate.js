// Writes down the crate's exports as Rust, for the macros of ../main.rs to hold the crate to.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What follows `#[doc(hidden)]` is for the command line alone, and may change. */
function exportedNames(lib) {
  const lists = [...lib.split('#[doc(hidden)]')[0].matchAll(/^pub use [\w:]+::\{?([^;}]+)\}?;/gm)];
  return lists.flatMap(([, list]) => list.match(/\w+/g)).sort();
}

/** `exhaustive` marks a type that a program can build, or match, without `..`. */
function describeType(name, source) {
  const definition = new RegExp(`((?:^#\\[.*\\n)+)pub (struct|enum) ${name} \\{\\n([^]*?)^\\}`, 'gm');
  const found = [...source.matchAll(definition)];
  if (found.length !== 1) throw new Error(`expected one definition of ${name}, and found ${found.length}`);
  const [[, attributes, kind, body]] = found;
  const derived = /^#\[derive\((.+)\)\]/m.exec(attributes)[1].replace('Deserialize', 'DeserializeOwned');
  const members = [...body.matchAll(kind === 'struct' ? /^ {4}pub (\w+: .+),$/gm : /^ {4}(\w+),$/gm)];
  const head = `${attributes.includes('non_exhaustive') ? '' : 'exhaustive '}${kind} ${name}: ${derived}`;
  return `released! { ${head} {\n${wrap(members.map(([, member]) => member))}\n}}`;
}

function wrap(items) {
  const lines = [''];
  for (const item of items) {
    if (lines.at(-1).length + item.length > 114) lines.push('');
    lines[lines.length - 1] += ` ${item},`;
  }
  return lines.map((line) => `   ${line}`).join('\n');
}

export function crateExports({ tree }) {
  const read = (path) => readFileSync(join(tree, 'src', path), 'utf8');
  const paths = readdirSync(join(tree, 'src'), { recursive: true });
  const source = paths
    .filter((path) => path.endsWith('.rs') && !path.startsWith('bin/'))
    .map(read)
    .join('\n');
  const names = exportedNames(read('lib.rs'));
  const codes = [...read('diagnostic/code.rs').matchAll(/^ {4}(\w+ = ".+"),$/gm)].map(([, code]) => code);
  return [
    '// Written by record.js.',
    `released! { use {\n${wrap(names)}\n}}`,
    ...names.filter((name) => /^[A-Z]/.test(name) && name !== 'Code').map((name) => describeType(name, source)),
    `released! { codes {\n${wrap(codes)}\n}}\n`,
  ].join('\n');
}
