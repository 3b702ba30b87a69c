// The fields of the JSON that the command line really prints, whatever the types declare.
import { JSON_COMMANDS, NOW } from './cases.js';

function fields(path, value) {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fields(`${path}[]`, item))];
  if (value === null || typeof value !== 'object') return [`${path}: ${value === null ? 'null' : typeof value}`];
  return Object.entries(value).flatMap(([name, field]) => fields(`${path}.${name}`, field));
}

export function resultNames(build, release) {
  return JSON_COMMANDS.map((command) => command.split(' ')).flatMap((args) =>
    fields(args[0], JSON.parse(build.fitout([...args, '--now', NOW, '-o', 'json'], release.dir))),
  );
}
