// What `npm run release` refuses before it builds anything.

import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cli } from '../../scripts/lib/tools.js';
import { readOptions } from '../../scripts/release/options.js';
import { findPrograms } from '../../scripts/release/programs.js';
import { scratchFolder } from './project.js';

test('a wrong option says what to write', () => {
  for (const [args, message] of [
    [['--help'], /usage: npm run release/],
    [['--registry', 'https://quay.example'], /is not a registry/],
    [['--registry', 'quay.example/Us'], /in lowercase/],
    [['--registry', 'quay.example/'], /is not a registry/],
    [['--base', 'node:22'], /write IMAGE=BASE/],
    [['--base', 'controller=node:22'], /one of fitout-controller, /],
  ]) {
    assert.throws(() => readOptions(args), message);
  }
  const { registry, bases } = readOptions(['--registry', 'quay.example:8443/us', '--base', 'fitout=oci:a=b']);
  assert.deepEqual([registry, bases.fitout], ['quay.example:8443/us', 'oci:a=b']);
});

test('only an earlier release is replaced', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'notes.txt'), '');
  assert.throws(() => readOptions(['--out', folder]), /neither empty nor an earlier release/);
  writeFileSync(join(folder, 'release.json'), '{}');
  assert.equal(readOptions(['--out', folder]).folder, folder);
});

test('a Linux program must be static', () => {
  const folder = scratchFolder();
  assert.throws(() => findPrograms(folder), /holds no program/);
  cpSync(cli(), join(folder, 'linux-amd64/fitout'));
  assert.throws(() => findPrograms(folder), /is not static/);
  writeFileSync(join(folder, 'linux-amd64/fitout'), '#!/bin/sh\n');
  assert.throws(() => findPrograms(folder), /is not a 64-bit Linux program/);
});
