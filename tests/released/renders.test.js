// What a release rendered from its examples, the command line and the package still render.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { render } from 'fitout';
import { loadAll } from 'js-yaml';
import { filesOf } from '../hosts/hosts.js';
import { Build, releases } from './lib/builds.js';
import { NOW, renderArguments } from './lib/cases.js';

const build = new Build();

for (const { version, dir } of releases) {
  describe(`what ${version} rendered`, () => {
    for (const name of readdirSync(join(dir, 'rendered'))) {
      const recorded = readFileSync(join(dir, 'rendered', name), 'utf8');
      const input = JSON.parse(/^# (.+)/.exec(recorded)[1]);

      test(`${name} comes from the command line`, () => {
        assert.deepEqual(loadAll(build.fitout(renderArguments(input), dir)), loadAll(recorded));
      });

      test(`${name} comes from the package`, async () => {
        const files = filesOf(`examples/${input.example}`, dir);
        const { yaml } = await render({ files, options: input.options, now: NOW });
        assert.deepEqual(loadAll(yaml), loadAll(recorded));
      });
    }
  });
}
