// What the npm package exports: its entry points, its values, and the shape of its types.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';

/** Spells types out field by field, so that the name of one that is not exported is free to change. */
class Shapes {
  /** The types that are being spelt out. One may hold itself. */
  #open = new Set();

  constructor(entry) {
    this.program = ts.createProgram([entry], {
      strict: true,
      module: ts.ModuleKind.Preserve,
      target: ts.ScriptTarget.ES2022,
      types: [],
    });
    this.checker = this.program.getTypeChecker();
    const module = this.checker.getSymbolAtLocation(this.program.getSourceFile(entry));
    this.exports = this.checker.getExportsOfModule(module).map((exported) => {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(exported) : exported;
      const isValue = Boolean(symbol.flags & ts.SymbolFlags.Value);
      const type = isValue ? this.checker.getTypeOfSymbol(symbol) : this.checker.getDeclaredTypeOfSymbol(symbol);
      return { name: exported.name, type };
    });
  }

  /** A line for each field and each alternative. It stops at exported types, which have lines of their own. */
  lines(path, type) {
    if (type.isUnion()) return type.types.flatMap((member) => this.#refer(path, member));
    if (this.checker.isArrayType(type)) return this.#refer(`${path}[]`, this.checker.getTypeArguments(type)[0]);
    if (type.symbol?.name === 'Promise') return this.#refer(`await ${path}`, this.checker.getTypeArguments(type)[0]);
    if (type.flags & ts.TypeFlags.BooleanLiteral) return [`${path}: boolean`];
    if (!this.#isOurs(type)) return [`${path}: ${this.checker.typeToString(type)}`];
    const calls = type
      .getCallSignatures()
      .flatMap((call) => [
        ...call.parameters.flatMap((one, index) => this.#field(`${path}(${index})`, one)),
        ...this.#refer(`${path}()`, call.getReturnType()),
      ]);
    return [...calls, ...type.getProperties().flatMap((field) => this.#field(`${path}.${field.name}`, field))];
  }

  #field(path, symbol) {
    const type = this.checker.getTypeOfSymbol(symbol);
    const isOptional = type.isUnion() && type.types.some(({ flags }) => flags & ts.TypeFlags.Undefined);
    return this.#refer(isOptional ? `${path}?` : path, type).filter((line) => !line.endsWith(': undefined'));
  }

  #refer(path, type) {
    const exported = this.exports.find((one) => one.type === type);
    if (exported) return [`${path}: ${exported.name}`];
    if (this.#open.has(type)) return [`${path}: recursive`];
    this.#open.add(type);
    const lines = this.lines(path, type);
    this.#open.delete(type);
    return lines;
  }

  #isOurs(type) {
    if (type.isIntersection()) return true;
    const file = type.symbol?.declarations?.[0]?.getSourceFile();
    return Boolean(file) && !this.program.isSourceFileDefaultLibrary(file);
  }
}

export async function packageNames({ tree }) {
  const { exports, bin } = JSON.parse(readFileSync(join(tree, 'package.json'), 'utf8'));
  const values = async (condition) => {
    const module = await import(pathToFileURL(join(tree, exports['.'][condition])).href);
    return Object.entries(module).map(([name, value]) => `${condition} exports ${typeof value} ${name}`);
  };
  const shapes = new Shapes(join(tree, exports['.'].types));
  return [
    ...Object.keys(exports).map((path) => `path ${path}`),
    ...Object.keys(bin).map((name) => `program ${name}`),
    ...(await values('node')),
    ...(await values('default')),
    ...shapes.exports.flatMap(({ name, type }) => shapes.lines(name, type)),
  ];
}
