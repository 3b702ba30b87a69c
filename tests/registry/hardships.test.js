// A transfer under what hosted registries, their gateways and bad networks do. Real registries store the results.

import assert from 'node:assert/strict';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { TOKEN, assertFails, assertSucceeds, fitout } from './commands.js';
import { gateway, isDownload, isUpload, isWrite } from './gateway.js';
import { BASIC, INDEX, Registry, digestOf, home, podOf, writeAuthFile } from './site.js';
import * as stock from './stock.js';

const { layerOf, manifestOf, pull, pushImage, pushIndex, pushReferrer, tagFor, tagsOf } = stock;
const MIB = 1 << 20;
const LARGE = layerOf(11 * MIB);
const isLarge = ({ url }) => url.includes(digestOf(LARGE).slice(7));
let source, mirror, large;
let prefixes = 0;

before(async () => {
  [source, mirror] = await Promise.all(['source', 'mirror'].map((name) => Registry.start(name, { isOpen: true })));
  large = await pushImage(source, 'large', '1', { layers: [LARGE] });
});
after(() => [source, mirror].forEach((registry) => registry.stop()));

/** Copies to a new part of the mirror. */
async function copy(from, to, names = ['large:1'], flags = '') {
  const prefix = `m${++prefixes}`;
  const input = podOf(names.map((name) => `${from.host}/${name}`));
  const access = `--registry-ca ca.crt --authfile ${writeAuthFile('auth.json', [from.host, to.host])}`;
  return {
    ...(await fitout(`copy - --mirror ${from.host}=${to.host}/${prefix} ${access} ${flags}`, { input })),
    prefix,
  };
}

async function assertCopied(ran) {
  assertSucceeds(ran);
  assert.equal(await pull(mirror, `${ran.prefix}/large`, '1'), large.digest);
}

/** Grants the scopes that are asked for, to `uses` requests each. A challenge names only the repository of its URL. */
function withTokens(uses, next) {
  const tokens = new Map();
  return (seen) => {
    const { url, headers } = seen;
    if (url.startsWith('/token')) {
      if (headers.authorization !== `Basic ${BASIC}`) return [401];
      const token = `${TOKEN}-${tokens.size}`;
      tokens.set(`Bearer ${token}`, { left: uses, scopes: new URLSearchParams(url.split('?')[1]).getAll('scope') });
      return [200, {}, JSON.stringify({ token })];
    }
    const scope = `repository:${/^\/v2\/(.*)\/(blobs|manifests|referrers)\//.exec(url)?.[1]}:pull${isWrite(seen) ? ',push' : ''}`;
    const token = tokens.get(headers.authorization);
    if (token?.scopes.some((it) => it.startsWith(scope)) && token.left-- > 0) return next?.(seen, token.scopes);
    return [401, { 'www-authenticate': `Bearer realm="https://${headers.host}/token",scope="${scope}"` }];
  };
}

test('tokens that expire in the middle of a transfer are replaced', async (t) => {
  await assertCopied(await copy(await gateway(t, source, withTokens(1)), await gateway(t, mirror, withTokens(1))));
});

test('a mount has the right to read where it comes from, and an upload takes the place of one that is refused', async (t) => {
  const base = layerOf(999);
  for (const name of ['a', 'b']) await pushImage(source, `shared/${name}`, '1', { layers: [base] });
  for (const mayMount of [true, false]) {
    const judge = ({ url }, scopes) => {
      const from = new URLSearchParams(url.split('?')[1]).get('from');
      return from && !(mayMount && scopes.includes(`repository:${from}:pull`)) ? [403] : undefined;
    };
    const to = await gateway(t, mirror, withTokens(Infinity, judge));
    const ran = await copy(source, to, ['shared/a:1', 'shared/b:1']);
    assertSucceeds(ran);
    await pull(mirror, `${ran.prefix}/shared/b`, '1');
    assert.equal(to.requests.filter(isUpload).length, mayMount ? 2 : 4);
  }
});

test('a blob comes from storage, which gets no token and takes no HEAD', async (t) => {
  const storage = await gateway(t, source, ({ method }) => (method === 'HEAD' ? [403] : undefined));
  const redirect = ({ url }) =>
    url.includes('/blobs/') ? [307, { location: `https://${storage.host}${url}?signed=${TOKEN}` }] : undefined;
  const from = await gateway(t, source, withTokens(Infinity, redirect));
  await assertCopied(await copy(from, mirror));
  assertSucceeds(
    await fitout('images - --check --registry-ca ca.crt --authfile auth.json', {
      input: podOf([`${from.host}/large:1`]),
    }),
  );
  assert.ok(storage.requests.length > 2 && storage.requests.every(({ headers }) => !headers.authorization));
});

test('a 429 to any kind of request is waited out', async (t) => {
  const limit = () => {
    const refusedAt = new Map();
    return ({ method, url }) => {
      const kind = `${method} ${/blobs|manifests/.exec(url)}`;
      if (!refusedAt.has(kind)) refusedAt.set(kind, Date.now());
      return Date.now() - refusedAt.get(kind) < 900 ? [429, { 'retry-after': '1' }] : undefined;
    };
  };
  const to = await gateway(t, mirror, limit());
  await assertCopied(await copy(await gateway(t, source, limit()), to));
  assert.equal(to.requests.filter(isUpload).filter(isLarge).length, 2);
});

for (const [limit, hangsUp] of [
  [8 * MIB, false],
  [MIB, false],
  [MIB, true],
]) {
  test(`a blob goes in chunks past a gateway that ${hangsUp ? 'hangs up on' : 'refuses'} over ${limit / MIB} MiB`, async (t) => {
    const refuse = ({ request }) => (hangsUp ? Boolean(request.socket.destroy()) : [413]);
    const to = await gateway(t, mirror, (seen) => (seen.headers['content-length'] > limit ? refuse(seen) : undefined));
    await assertCopied(await copy(source, to));
  });
}

for (const knowsRanges of [true, false]) {
  test(`a download goes on where its connection broke, ${knowsRanges ? 'with' : 'without'} ranges`, async (t) => {
    let breaks = 0;
    const from = await gateway(t, source, (seen) => {
      if (!isDownload(seen) || !isLarge(seen)) return undefined;
      const start = knowsRanges ? Number(/\d+/.exec(seen.headers.range) ?? 0) : 0;
      seen.response.writeHead(start > 0 ? 206 : 200, { 'content-length': LARGE.length - start });
      seen.response.write(LARGE.subarray(start, ++breaks * 2 * MIB), () => seen.request.socket.end());
      return true;
    });
    const to = await gateway(t, mirror);
    await assertCopied(await copy(from, to));
    assert.deepEqual([breaks, to.requests.filter(isUpload).filter(isLarge).length], [6, 1]);
  });
}

test('a blob that stalls is given up on, and one that is damaged gets no tag', async (t) => {
  const damaged = Buffer.from(LARGE).fill(0, MIB, MIB + 9);
  const from = await gateway(t, source, (seen) => (isDownload(seen) && isLarge(seen) ? [200, {}, damaged] : undefined));
  const ran = await copy(from, mirror);
  assertFails(ran, /has another digest[^]*mirror lacks/);
  assert.deepEqual(await tagsOf(mirror, `${ran.prefix}/large`), []);
  const saved = await fitout('save - --archive damaged.tar --registry-ca ca.crt', {
    input: podOf([`${from.host}/large:1`]),
  });
  assertFails(saved, /has another digest[^]*archive is not written/);
  assert.ok(!existsSync(join(home, 'damaged.tar')));

  let stalls = 1;
  await assertCopied(
    await copy(
      source,
      await gateway(t, mirror, (seen) => (isUpload(seen) && isLarge(seen) && stalls-- > 0) || undefined),
      undefined,
      '--registry-timeout 1',
    ),
  );
});

test('referrers come page by page from the API, and a mirror that has it gets no list under a tag', async (t) => {
  const image = await pushImage(source, 'api', '1');
  const referrers = [await pushReferrer(source, 'api', image, 'a/b'), await pushReferrer(source, 'api', image, 'c/d')];
  const indexOf = (manifests) => JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests });
  const from = await gateway(t, source, ({ url }) => {
    if (url.endsWith(tagFor(image))) return [404];
    if (!url.includes('/referrers/')) return undefined;
    if (!url.includes(image.digest)) return [200, {}, indexOf([])];
    return url.endsWith('?more')
      ? [200, {}, indexOf([referrers[1]])]
      : [200, { link: `<${url}?more>; rel="next"` }, indexOf([referrers[0]])];
  });
  const to = await gateway(t, mirror, ({ url }) => (url.includes('/referrers/') ? [200, {}, indexOf([])] : undefined));
  const ran = await copy(from, to, ['api:1']);
  assertSucceeds(ran);
  for (const { digest } of referrers) await pull(mirror, `${ran.prefix}/api`, digest);
  assert.deepEqual(await tagsOf(mirror, `${ran.prefix}/api`), ['1']);
});

test('a signature that cannot be asked for fails its image, and is not left behind in silence', async (t) => {
  const from = await gateway(t, source, ({ url }) =>
    url.endsWith('.sig') ? [503, { 'retry-after': '0' }] : undefined,
  );
  assertFails(await copy(from, mirror), /503[^]*mirror lacks/);
});

test('a mirror that refuses says why, and what to do', async (t) => {
  await pushImage(source, 'small', '1');
  const refusal = (status, code) => [status, {}, JSON.stringify({ errors: [{ code, message: TOKEN }] })];
  for (const [isRefused, answer, want] of [
    [isWrite, refusal(404, 'NAME_UNKNOWN'), /404 Not Found \(NAME_UNKNOWN\)[^]*create the repository/],
    [isWrite, refusal(405, 'UNSUPPORTED'), /read-only/],
    [isWrite, refusal(403, 'DENIED'), /allowed to push/],
    [(seen) => isWrite(seen) && seen.url.includes('/manifests/'), refusal(400, 'TAG_INVALID'), /immutable tags/],
  ]) {
    assertFails(
      await copy(source, await gateway(t, mirror, (seen) => (isRefused(seen) ? answer : undefined)), ['small:1']),
      want,
    );
  }
});

test('after kill -9 at any point, no tag is on an incomplete image, and the next run completes the mirror', async (t) => {
  const base = layerOf(2 * MIB);
  const images = {
    a: await pushIndex(source, 'kill/a', '1', { layers: [base, layerOf(MIB)] }),
    b: await pushIndex(source, 'kill/b', '1', { layers: [base] }),
    c: await pushImage(source, 'kill/c', '1', { layers: [base, LARGE] }),
  };
  await pushImage(source, 'kill/a', tagFor(images.a, '.sig'));
  let [child, left, seed] = [undefined, Infinity, 7];
  const killLater = () => {
    if (--left === 0) setTimeout(() => child.kill('SIGKILL'), seed % 7);
  };
  const [from, to] = [await gateway(t, source, killLater), await gateway(t, mirror, killLater)];
  const input = podOf(Object.keys(images).map((name) => `${from.host}/kill/${name}:1`));
  const start = (command, requests) => {
    left = requests;
    return fitout(`${command} --registry-ca ca.crt`, { input, onStart: (started) => (child = started) });
  };
  const mirrorTo = (prefix) => `--mirror ${from.host}=${to.host}/${prefix}`;
  for (const commandFor of [
    (round) => `save - --archive kill-${round}.tar`,
    (round) => `copy - ${mirrorTo(`copied-${round}`)}`,
    (round) => `load kill-${round}.tar ${mirrorTo(`loaded-${round}`)}`,
  ]) {
    assertSucceeds(await start(commandFor('count'), 1e6));
    const requests = 1e6 - left;
    for (let round = 0; round < 5; round++) {
      seed = (seed * 48271) % 2147483647;
      // The first requests only read, so the points lean towards the end.
      await start(commandFor(round), Math.ceil(requests * Math.sqrt((round + (seed % 100) / 100 + 0.01) / 5.1)));
      const prefix = /\w+ed-\d/.exec(commandFor(round))?.[0];
      const paths = prefix ? Object.keys(images).map((name) => `${prefix}/kill/${name}`) : [];
      for (const path of paths) for (const tag of await tagsOf(mirror, path)) await pull(mirror, path, tag);
      if (await manifestOf(mirror, paths[0], '1')) await pull(mirror, paths[0], tagFor(images.a, '.sig'));
      assertSucceeds(await start(commandFor(round), Infinity));
      for (const path of paths) assert.equal(await pull(mirror, path, '1'), images[path.at(-1)].digest);
    }
  }
});

test('a save that was stopped fetches only the rest of a blob', async (t) => {
  let isBroken = true;
  const from = await gateway(t, source, (seen) => {
    if (!isBroken || !isDownload(seen) || !isLarge(seen)) return undefined;
    if (seen.headers.range) return [503, { 'retry-after': '0' }];
    return seen.forward(async (reply) => {
      seen.response
        .writeHead(200, reply.headers)
        .write((await buffer(reply)).subarray(0, 9 * MIB), () => seen.request.socket.end());
    });
  });
  const save = () =>
    fitout('save - --archive rest.tar --registry-ca ca.crt', { input: podOf([`${from.host}/large:1`]) });
  assertFails(await save(), /run the same command again/);
  [isBroken, from.requests.length] = [false, 0];
  assertSucceeds(await save());
  assert.deepEqual(
    from.requests.filter(isDownload).map(({ headers }) => headers.range),
    [`bytes=${9 * MIB}-`],
  );
  assertSucceeds(await fitout(`load rest.tar --mirror ${from.host}=${mirror.host}/rest --registry-ca ca.crt`));
  assert.equal(await pull(mirror, 'rest/large', '1'), large.digest);
});

test('a save keeps what it has fetched, through an outage and a change of its input', async (t) => {
  for (const name of ['a', 'b', 'c', 'd']) await pushImage(source, `kept/${name}`, '1', { layers: [layerOf(MIB)] });
  let down = /kept\/d/;
  const from = await gateway(t, source, ({ url }) => (down.test(url) ? [404] : undefined));
  const save = (names) =>
    fitout('save - --archive kept.tar --registry-ca ca.crt', {
      input: podOf([...names].map((name) => `${from.host}/kept/${name}:1`)),
    });
  for (down of [/kept\/d/, /kept/, /kept\/[abd]/]) assertFails(await save('abcd'), /run the same command again/);
  [down, from.requests.length] = [/^$/, 0];
  assertSucceeds(await save('bcd'));
  assert.deepEqual(
    from.requests.filter(isDownload).map(({ url }) => url.split('/')[3]),
    ['d', 'd'],
  );
  assert.ok(statSync(join(home, 'kept.tar')).size < 3.1 * MIB);
  assertSucceeds(await fitout(`load kept.tar --mirror ${from.host}=${mirror.host}/kept --registry-ca ca.crt`));
});
