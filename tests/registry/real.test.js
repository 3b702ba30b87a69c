// Locking and checking against Distribution, with skopeo as the judge and the copier.

import assert from 'node:assert/strict';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { cli } from '../../scripts/lib/tools.js';
import { entriesOf, fitout, run, statusesOf } from './commands.js';
import * as site from './site.js';

const { BASIC, PASSWORD, Registry, USER, caFile, digestOf, home, podOf, write, writeAuthFile } = site;
const ACCESS = '--registry-ca ca.crt --authfile auth.json';
let source, mirror, env;

before(async () => {
  [source, mirror] = await Promise.all([Registry.start('source'), Registry.start('mirror')]);
  const authFile = writeAuthFile('auth.json', [source.host, mirror.host]);
  env = { ...site.isolatedEnv(cli(), site.skopeoPath()), SSL_CERT_FILE: caFile, REGISTRY_AUTH_FILE: authFile };
  await source.pushImage('team/base', '1');
});
after(() => [source, mirror].forEach((registry) => registry.stop()));

async function succeed(program, ...args) {
  const { status, stdout, stderr } = await run(program, args, { env });
  assert.equal(status, 0, stderr);
  return stdout;
}

const skopeoDigest = async (image) => digestOf(await succeed('skopeo', 'inspect', '--raw', `docker://${image}`));
const read = (name) => readFileSync(join(home, name), 'utf8');

test('a mirror is filled with skopeo, from the list of pairs', async (t) => {
  await source.pushImage('team/web', '1');
  await source.pushIndex('team/db', '2');
  const byDigest = await source.pushIndex('team/tool', 'any');
  const [web, db] = [`${source.host}/team/web:1`, `${source.host}/team/db:2`];
  write('manifests/pod.yaml', podOf([web, db, `${source.host}/team/tool@${byDigest}`]));
  const flags = `manifests/ --lock images.lock --mirror ${source.host}=${mirror.host}/quay`;
  const [check, render] = ['images --check', 'render'].map((command) => `fitout ${command} ${flags} --disconnected`);
  const script = `fitout lock manifests/ > images.lock
    fitout images ${flags} --strict -o pairs > pairs.txt
    while read -r from to; do skopeo copy --all --preserve-digests "docker://$from" "docker://$to"; done < pairs.txt
    ${check}
    ${render} > fitted.yaml`;
  await succeed('bash', '-euc', script);
  const fitted = [...read('fitted.yaml').matchAll(/image: "(.+)"/g)].map(([, image]) => image);

  await t.test("locked digests equal skopeo's, for an image and for an index", async () => {
    const want = [
      [db, await skopeoDigest(db)],
      [web, await skopeoDigest(web)],
    ];
    assert.deepEqual(Object.entries(entriesOf(read('images.lock'))), want);
  });

  await t.test('skopeo finds each rendered image in the mirror', async () => {
    assert.equal(fitted.length, 3);
    for (const image of fitted) {
      assert.ok(image.startsWith(`${mirror.host}/`), image);
      assert.equal(await skopeoDigest(image.replace(/:\w+@/, '@')), image.split('@')[1]);
    }
  });

  await t.test('an image that is named by digest has a tag in the mirror', async () => {
    const tag = byDigest.replace('sha256:', 'digest-');
    assert.equal(await skopeoDigest(`${mirror.host}/quay/team/tool:${tag}`), byDigest);
  });

  await t.test('a tag that moves changes no rendered byte, and no entry until it is updated', async () => {
    const moved = await source.pushImage('team/web', '1');
    assert.equal(await succeed('bash', '-c', render), read('fitted.yaml'));
    const lock = (...flags) => succeed('fitout', 'lock', 'manifests', '--lock', 'images.lock', ...flags);
    assert.equal(await lock(), read('images.lock'));
    assert.equal(await lock(`--update=${db}`), read('images.lock'));
    assert.deepEqual(entriesOf(await lock('--update')), { ...entriesOf(read('images.lock')), [web]: moved });
  });

  await t.test('the check names an image that is deleted from the mirror', async () => {
    await succeed('skopeo', 'delete', `docker://${fitted[1].split('@')[0]}`);
    const { status, stdout, stderr } = await run('bash', ['-c', check], { env });
    assert.deepEqual([status, statusesOf(stdout)], [1, ['missing', 'present', 'present']]);
    assert.ok(stderr.includes('error[registry-image-missing]') && stderr.includes(fitted[1]), stderr);
  });

  await t.test('a copy of one architecture differs from the lock', async () => {
    await succeed('skopeo', '--override-os=linux', 'copy', `docker://${db}`, `docker://${fitted[1].split('@')[0]}`);
    const { status, stdout, stderr } = await run('bash', ['-c', check], { env });
    assert.deepEqual([status, statusesOf(stdout)], [1, ['differs', 'present', 'present']]);
    assert.match(stderr, /error\[registry-digest-differs][^]*fitout copy/);
  });
});

test('the check follows a mirror set', async () => {
  const spec = { imageDigestMirrors: [{ source: source.host, mirrors: [`${mirror.host}/sets`] }] };
  const set = { apiVersion: 'config.openshift.io/v1', kind: 'ImageDigestMirrorSet', metadata: { name: 's' }, spec };
  write('set.json', JSON.stringify(set));
  write('base.yaml', podOf([`${source.host}/team/base:1`]));
  write('base.lock', (await fitout(`lock base.yaml ${ACCESS}`)).stdout);
  const images = (flags) => fitout(`images base.yaml --with set.json --lock base.lock ${ACCESS} ${flags}`);

  const connected = await images('--check -o json');
  assert.match(connected.stderr, /warning\[registry-image-missing]/);
  assert.deepEqual([connected.status, JSON.parse(connected.stdout).images[0].place.split('/')[0]], [0, source.host]);
  assert.equal((await images('--check --disconnected')).status, 1);

  const pair = (await images('-o pairs')).stdout.trim().split(' ');
  await succeed('skopeo', 'copy', '--all', '--preserve-digests', ...pair.map((name) => `docker://${name}`));
  const copied = await images('--check --disconnected --strict');
  assert.ok(copied.status === 0 && copied.stdout.includes(` ${mirror.host}/sets/team/base:1@`), copied.stderr);
});

const lockBase = (flags, env) => fitout(`lock - ${flags}`, { input: podOf([`${source.host}/team/base:1`]), env });

test('each failure says what to do, and leaves no lock', async () => {
  writeAuthFile('wrong.json', [source.host], btoa(`${USER}:wrong`));
  write('broken.json', `{"auths": ${PASSWORD}}`);
  for (const [flags, want] of [
    ['--authfile auth.json', /registry-unreachable[^]*unknown authority[^]*--registry-ca/],
    ['--registry-ca ca.crt', /registry-refused[^]*401 Unauthorized, and no credentials[^]*docker login/],
    ['--registry-ca ca.crt --authfile wrong.json', /registry-refused[^]*to the credentials for .* in wrong\.json/],
    ['--registry-ca ca.crt --authfile broken.json', /broken\.json: line 1 is not valid JSON/],
    ['--registry-ca ca.crt --authfile absent.json', /cannot read absent\.json/],
    ['--registry-ca ca.key --authfile auth.json', /cannot use ca\.key .*private key/],
  ]) {
    const { status, stdout, stderr } = await lockBase(flags);
    assert.deepEqual([status, stdout], [1, ''], flags);
    assert.match(stderr, want);
  }
  const partly = await fitout(`lock - ${ACCESS}`, {
    input: podOf(['base:1', 'base:2', 'gone:1'].map((name) => `${source.host}/team/${name}`)),
  });
  assert.deepEqual([partly.status, partly.stdout], [1, '']);
  assert.deepEqual(partly.stderr.match(/team\/\w+:\d/g), ['team/base:2', 'team/gone:1']);
});

test('credentials come from where Docker, Podman and skopeo keep them', async () => {
  const helper = write(
    'bin/docker-credential-test',
    `#!/bin/sh\ncat >/dev/null\necho '{"Username": "${USER}", "Secret": "${PASSWORD}"}'`,
  );
  chmodSync(helper, 0o755);
  const { host } = source;
  const [good, wrong] = [{ auth: BASIC }, { auth: btoa('a:b') }];
  const utf16 = (json) => Buffer.from(`\ufeff${json}`, 'utf16le');
  for (const [name, content, encode = String] of [
    ['.docker/config.json', { auths: { [`https://${host}`]: { ...good, identitytoken: '' } }, credsStore: '' }],
    ['.docker/config.json', { auths: { [host]: {} }, credsStore: 'test' }],
    ['.docker/config.json', { auths: { [host]: wrong }, credsStore: 'test' }],
    ['.docker/config.json', { auths: { [host]: good }, credsStore: 'absent' }],
    ['.docker/config.json', { credHelpers: { [host]: 'test' } }, utf16],
    ['.config/containers/auth.json', { auths: { [host]: wrong, [`${host}/team`]: good, [`${host}/te`]: wrong } }],
  ]) {
    const path = write(name, encode(JSON.stringify(content)));
    const { status, stderr } = await lockBase('--registry-ca ca.crt', site.isolatedEnv(helper));
    assert.equal(status, 0, `${JSON.stringify(content)}: ${stderr}`);
    rmSync(path);
  }
  const loginEnv = { SSL_CERT_FILE: caFile };
  const login = ['login', '-u', USER, '--password-stdin', host];
  const loggedIn = await run(site.skopeoPath(), login, { env: loginEnv, input: PASSWORD });
  assert.equal(loggedIn.status, 0, loggedIn.stderr);
  assert.equal((await lockBase('', loginEnv)).status, 0);
  rmSync(join(home, 'run'), { recursive: true });

  write('bin/docker-credential-test', `#!/bin/sh\ncat >/dev/null\necho ${PASSWORD}\nexit 1`);
  write('helped.json', '{"credsStore": "test"}');
  const failed = await lockBase('--registry-ca ca.crt --authfile helped.json', site.isolatedEnv(helper));
  assert.match(failed.stderr, /the helper `docker-credential-test` failed/);
});

test("a PodPolicy's images are checked, locked and carried for the pods of a dump", async () => {
  const digest = await source.pushImage('team/shop', '1');
  const image = `${source.host}/team/shop:1`;
  write('dump.yaml', podOf([image]));
  write(
    'policy.yaml',
    'apiVersion: fitout.dev/v1alpha1\nkind: PodPolicy\nmetadata: {name: corp}\nspec: {mode: Enforce, namespaceSelector: {}}\n',
  );
  const into = (path) => `--mirror ${source.host}=${mirror.host}/${path} ${ACCESS}`;
  const check = async (path, dump = '--with dump.yaml') => {
    const { status, stdout } = await fitout(`images policy.yaml ${dump} ${into(path)} --check`);
    return [status, statusesOf(stdout)];
  };
  const output = async (command) => {
    const { status, stdout, stderr } = await fitout(command);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  assert.deepEqual(await check('pods', ''), [1, []]);
  assert.deepEqual(await check('pods'), [1, ['missing']]);
  for (const command of ['lock', 'copy', 'save --archive pods.tar']) {
    const lock = await output(`${command} policy.yaml --with dump.yaml ${into('pods')}`);
    assert.deepEqual(entriesOf(lock), { [image]: digest }, command);
  }
  assert.deepEqual(await check('pods'), [0, ['present']]);
  assert.deepEqual(await check('loaded'), [1, ['missing']]);
  assert.match(await output(`load pods.tar ${into('loaded')}`), /kind: PodPolicy/);
  assert.deepEqual(await check('loaded'), [0, ['present']]);
});
