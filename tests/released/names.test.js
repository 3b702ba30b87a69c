// Every name that was released remains. New ones are welcome, unless old input would have to give them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Build, releases } from './lib/builds.js';
import { NAMES } from './lib/names.js';

/** A field of a request that has no `?`, and is not inside one that has. */
const REQUIRED_IN_REQUEST = /^((?:\w*Request|Options|File)\.\w+)(?:[.:]|\[])/;

const build = new Build();

test('a release is recorded', () => {
  assert.ok(releases.some(({ version }) => version === '0.1.0'));
});

for (const release of releases) {
  describe(`the names of ${release.version}`, () => {
    const recorded = (kind) =>
      readFileSync(join(release.dir, `${kind}.txt`), 'utf8')
        .trimEnd()
        .split('\n');
    const lists = {};
    const present = (kind) => (lists[kind] ??= NAMES[kind](build, release));

    for (const kind of Object.keys(NAMES)) {
      test(`remain in ${kind}`, async () => {
        const names = new Set(await present(kind));
        // A CRD may stop requiring a field, or let it have any value.
        const isRelaxed = (name) => name.includes(' requires ') || names.has(name.replace(/(:| allows) .+/, ': any'));
        const lost = recorded(kind).filter((name) => !names.has(name) && !isRelaxed(name));
        assert.deepEqual(lost, []);
      });
    }

    test('are enough to fill in a CRD', async () => {
      const old = new Set(recorded('crds'));
      const isNewDemand = (name) => !old.has(name) && old.has(name.replace(/ requires .+/, ': object'));
      assert.deepEqual((await present('crds')).filter(isNewDemand), []);
    });

    test('are enough to fill in a request', async () => {
      const required = (names) => names.flatMap((name) => REQUIRED_IN_REQUEST.exec(name)?.[1] ?? []);
      const old = recorded('package');
      const isOldType = (field) => old.some((name) => name.startsWith(`${field.split('.')[0]}.`));
      assert.deepEqual(new Set(required(await present('package')).filter(isOldType)), new Set(required(old)));
    });
  });
}
