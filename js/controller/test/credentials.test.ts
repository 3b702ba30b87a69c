import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { Credentials } from '../src/kube/credentials.ts';
import { ownAccount } from '../src/kube/kubeconfig.ts';
import { mockClock } from './fake-api.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
after(() => rmSync(folder, { recursive: true }));

function file(name: string, content: string | object): string {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o700 });
  return join(folder, name);
}

const SERVER = 'https://127.0.0.1:1';
const API = 'client.authentication.k8s.io/v1';
const kubeconfig = (user?: object, cluster?: object) => ({
  'current-context': 'c',
  contexts: [{ name: 'c', context: { cluster: 'k', user: user && 'u' } }],
  clusters: [{ name: 'k', cluster: { server: SERVER, ...cluster } }, { name: 'unused' }],
  users: [{ name: 'u', user }],
});
const of = (user?: object, cluster?: object) => new Credentials(file('config', kubeconfig(user, cluster)));
const bearer = async (credentials: Credentials) =>
  ((await credentials.options()).headers as OutgoingHttpHeaders).Authorization;

/** It reads its input to the end, and counts its runs. `status` is shell text, which may use the count, `$n`. */
function plugin(status: string, more?: object) {
  const count = file('count', '0');
  const lines = [`n=$(($(cat ${count}) + 1))`, `echo $n > ${count}`, `echo "$KUBERNETES_EXEC_INFO" > ${folder}/info`];
  const printed = `{"apiVersion": "${API}", "kind": "ExecCredential", "status": ${status}}`;
  file('plugin', ['#!/bin/sh', 'cat', ...lines, 'cat <<END', printed, 'END'].join('\n'));
  return { exec: { apiVersion: API, command: './plugin', ...more } };
}

test('a list of kubeconfigs is merged, and the first to have a name wins', async () => {
  file('token', 'first\n');
  const first = file('first', { 'current-context': '', users: kubeconfig({ tokenFile: 'token' }).users });
  const paths = [
    '',
    join(folder, 'missing'),
    file('empty', ''),
    first,
    file('second', kubeconfig({ token: 'second' })),
  ];
  const credentials = new Credentials(paths.join(delimiter));
  assert.deepEqual([credentials.server, await bearer(credentials)], [SERVER, 'Bearer first']);
});

test("a context with no user still has its cluster's CA and name", async () => {
  file('ca', 'PEM');
  const { ca, servername } = await of(undefined, { 'certificate-authority': 'ca', 'tls-server-name': 'api' }).options();
  assert.deepEqual([ca, servername], [Buffer.from('PEM'), 'api']);
});

test('an empty field is not set', async () => {
  const { auth, headers } = await of({ username: 'me', token: '', as: '', 'as-groups': [], exec: null }).options();
  assert.deepEqual([auth, headers], ['me:', {}]);
});

test('a token file that cannot be read leaves the token before it', async (t) => {
  const pass = mockClock(t);
  assert.equal(await bearer(of({ token: 'own', tokenFile: 'missing' })), 'Bearer own');
  const credentials = of({ tokenFile: file('token', 'old') });
  for (const [content, want] of [
    ['', 'Bearer old'],
    ['new', 'Bearer new'],
  ] as const) {
    file('token', content);
    await pass(61_000);
    assert.equal(await bearer(credentials), want);
  }
});

test('a plugin is found beside the kubeconfig, and runs again only when its token expires or is refused', async (t) => {
  const pass = mockClock(t);
  const credentials = of(plugin(`{"token": "$n", "expirationTimestamp": "${new Date(90_000).toISOString()}"}`));
  assert.equal(await bearer(credentials), 'Bearer 1');
  await pass(61_000);
  assert.equal(await bearer(credentials), 'Bearer 1');
  credentials.expire();
  assert.equal(await bearer(credentials), 'Bearer 2');
  await pass(30_000);
  assert.equal(await bearer(credentials), 'Bearer 3');
});

test('a plugin is told of the cluster and its extension, and may give a certificate', async () => {
  const user = plugin('{"clientCertificateData": "C", "clientKeyData": "K"}', { provideClusterInfo: true });
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
  const { cert, key } = await of(user, { extensions }).options();
  assert.deepEqual([cert, key], [Buffer.from('C'), Buffer.from('K')]);
  assert.deepEqual(JSON.parse(readFileSync(join(folder, 'info'), 'utf8')), {
    kind: 'ExecCredential',
    apiVersion: API,
    spec: { interactive: false, cluster: { server: SERVER, config: { audience: 'a' } } },
  });
});

test('a token or a certificate wins over a plugin', async () => {
  const exec = { apiVersion: API, command: './missing' };
  assert.equal(await bearer(of({ token: 'own', exec })), 'Bearer own');
  assert.equal(await bearer(of({ 'client-certificate-data': 'Qw==', 'client-key-data': 'Sw==', exec })), undefined);
});

test('what cannot be used is refused with its cause, and no credential is quoted', async () => {
  const { users } = kubeconfig({});
  const cases: [() => Credentials, RegExp][] = [
    [() => new Credentials(join(folder, 'missing')), /no kubeconfig at/],
    [() => new Credentials(file('config', 'users:\n- token: "sesame\n a: [')), /malformed at line \d$/],
    [() => new Credentials(file('config', { ...kubeconfig({}), users: [...users, ...users] })), /`u` twice/],
    [() => new Credentials(file('config', {})), /no current context/],
    [() => of({}, { server: 'http://127.0.0.1:1' }), /no https:\/\/ server/],
    [() => of({}, { 'certificate-authority-data': 'Qw==', 'insecure-skip-tls-verify': true }), /has both/],
    [() => of({}, { 'proxy-url': 'ftp://me:sesame@127.0.0.1' }), /`proxy-url`/],
    [() => of({ token: 'sesame', username: 'me' }), /has both/],
    [() => of({ 'client-certificate-data': 'Qw==' }), /no key/],
    [() => of({ as: 'me', 'as-groups': ['few'] }), /`as-groups`, which is not supported/],
    [() => of({ 'auth-provider': { name: 'gcp' } }), /use `exec`/],
    [() => of({ tokenFile: file('token', '\n') }), /is empty/],
    [() => of(plugin('sesame')), /no ExecCredential/],
    [() => of(plugin('{"token": "sesame"}', { apiVersion: `${API}beta1` })), /no ExecCredential/],
    [() => of(plugin('{"clientKeyData": "sesame"}')), /a certificate with its key/],
    [() => of(plugin('{}', { interactiveMode: 'Always' })), /needs a terminal/],
    [() => of(plugin('{}', { command: './missing' })), /ENOENT/],
    [() => of(plugin('{}', { command: 'false' })), /has failed/],
  ];
  for (const [make, want] of cases) {
    const isRight = ({ message }: Error) => want.test(message) && !message.includes('sesame');
    await assert.rejects(async () => make().options(), isRight, String(want));
  }
});

test("a pod's own server is HTTPS on any port", () => {
  const { cluster } = ownAccount({ KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '8080' });
  assert.equal(cluster.server, 'https://[fd00::1]:8080');
});
