// npm run bench -- [SECTION...]: measures Fitout beside its peers. docs/benchmarks.md describes the method.

import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { installBuildTools } from '../scripts/lib/install.js';
import { Failure, main } from '../scripts/lib/run.js';

/**
 * One line of the report. `met` says whether the figure reaches the target, where there is one.
 * @typedef {{ what: string, figure: string, target?: string, met?: boolean }} Row
 * @typedef {{ default: () => Iterable<Row> | AsyncIterable<Row> }} Section
 */

const SECTIONS = readdirSync(new URL('sections', import.meta.url)).map((file) => file.replace(/\.js$/, ''));

/** @param {string} name @returns {Promise<Section>} */
const loadSection = (name) => import(`./sections/${name}.js`);

await main(async () => {
  const asked = process.argv.slice(2);
  const unknown = asked.find((name) => !SECTIONS.includes(name));
  if (unknown) throw new Failure(`there is no section \`${unknown}\`: expected one of ${SECTIONS.join(', ')}`);
  installBuildTools();

  console.log(
    `${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1) ?? '?'}`,
  );
  const verdicts = [];
  for (const name of asked.length > 0 ? asked : SECTIONS) {
    console.log(`\n${name}`);
    for await (const { what, figure, target, met } of (await loadSection(name)).default()) {
      const verdict = target ? `${met ? 'met' : 'MISSED'}: ${target}` : '';
      console.log(`  ${what.padEnd(48)} ${figure.padEnd(32)} ${verdict}`.trimEnd());
      if (target) verdicts.push(met);
    }
  }
  console.log(`\n${verdicts.filter(Boolean).length} of ${verdicts.length} targets met`);
});
