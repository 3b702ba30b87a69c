// node tests/released/record.js TREE [BINARY]: records a release from its checkout, built with `npm test -- build`.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure, main } from '../../scripts/lib/run.js';
import { Build, RELEASES_DIR } from './lib/builds.js';
import { renderArguments, VARIANTS } from './lib/cases.js';
import { recordCluster } from './lib/cluster.js';
import { crateExports } from './lib/crate.js';
import { NAMES } from './lib/names.js';

function recordRenders(build, dir) {
  cpSync(join(build.tree, 'examples'), join(dir, 'examples'), { recursive: true });
  const examples = readdirSync(join(dir, 'examples')).filter((name) => !name.includes('.'));
  const cases = { ...Object.fromEntries(examples.map((example) => [example, { example, options: {} }])), ...VARIANTS };
  mkdirSync(join(dir, 'rendered'));
  for (const [name, input] of Object.entries(cases)) {
    // The first line says what was rendered, so that the file outlives a change to the cases.
    const yaml = build.fitout(renderArguments(input), dir);
    writeFileSync(join(dir, 'rendered', `${name}.yaml`), `# ${JSON.stringify(input)}\n${yaml}`);
  }
}

await main(async () => {
  const [tree, binary] = process.argv.slice(2).map((path) => resolve(path));
  if (!tree) throw new Failure('name the checkout of the release: node tests/released/record.js TREE [BINARY]');
  const build = new Build(tree, binary ?? join(tree, 'target/debug/fitout'));
  const { version } = JSON.parse(readFileSync(join(tree, 'package.json'), 'utf8'));
  const dir = join(RELEASES_DIR, version);
  rmSync(dir, { recursive: true, force: true });

  recordRenders(build, dir);
  for (const [kind, list] of Object.entries(NAMES)) {
    const names = new Set(await list(build, { dir }));
    writeFileSync(join(dir, `${kind}.txt`), `${[...names].sort().join('\n')}\n`);
  }
  writeFileSync(join(dir, 'crate.rs'), crateExports(build));
  await recordCluster(build, dir);
  console.log(`recorded tests/released/${version}`);
});
