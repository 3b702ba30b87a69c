// Each real client, with exactly the variables and files of the default render.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { run } from '../../scripts/lib/run.js';
import { toolIn } from '../../scripts/lib/tools.js';
import { certify } from './certificates.js';
import { CLIENTS, program, TARGETS } from './clients.js';
import { openNetwork } from './network.js';
import { deployment, inShop, podOf, render } from './pod.js';

const API_SERVER = { host: '10.96.0.1', port: '443' };
const BUNDLE = '/etc/ssl/certs/ca-bundle/ca-bundle.crt';
const PROXY = 'http://proxy.corp.example:3128';
const PASSWORD = 'p@ss w/rd:$1';
const PROXY_WITH_LOGIN = `http://web:${encodeURIComponent(PASSWORD)}@proxy.corp.example:3129`;
/** Its certificate is from a CA that is not in the bundle. */
const OWN_SITE = 'https://db:9443';
const PARTNER = 'partner.example.com';

const service = (name, port, spec) => inShop('v1', 'Service', name, { spec: { ports: [{ port }], ...spec } });
const SERVICES = [
  service('db', 443),
  service('app', 8443),
  service('dev', 8443),
  service('queue', 443, { clusterIP: 'None' }),
  { ...service('ledger', 443), metadata: { name: 'ledger', namespace: 'billing' } },
];

const folder = mkdtempSync(join(tmpdir(), 'fitout-clients-'));
let network, corporate, own, pods;

function fittedPod({ proxy = PROXY, container, services = SERVICES, unseen = [], flags = [] }) {
  const env = [{ name: 'DEV_URL', value: TARGETS.domainLikeServiceInSettings[0] }];
  const input = [deployment({ container: { env, ...container } }), ...services];
  const { objects } = render(input, ['--ca-bundle', corporate.caFile, '--proxy', proxy, ...flags]);
  return podOf([...objects, ...unseen], API_SERVER);
}

before(async () => {
  const hosts = Object.values(TARGETS).map(([url]) => new URL(url).hostname.replace(/^\[|]$|\.$/g, ''));
  const distinct = [...new Set([...hosts, PARTNER, 'proxy.corp.example'])];
  corporate = certify(folder, 'corporate', distinct);
  own = certify(folder, 'own', ['db']);
  network = await openNetwork({
    folder,
    names: distinct.filter((host) => !isIP(host)).flatMap((name) => [name, `${name}.`]),
    addresses: distinct.filter((host) => isIP(host)),
    sites: { 443: corporate.server, 8443: corporate.server, 9443: own.server },
    proxies: { 3128: undefined, 3129: `web:${PASSWORD}` },
  });
  run(toolIn('java8', 'javac'), ['-d', folder, program('Probe.java')]);
  run('javac', ['-cp', folder, '-d', folder, program('HttpClientProbe.java')]);

  const stringData = { NO_PROXY: PARTNER, JAVA_TOOL_OPTIONS: '-Dgreeting=hello' };
  pods = {
    fitted: fittedPod({}),
    withLogin: fittedPod({ proxy: PROXY_WITH_LOGIN }),
    withUnseenSource: fittedPod({
      container: { envFrom: [{ secretRef: { name: 'settings' } }] },
      unseen: [inShop('v1', 'Secret', 'settings', { stringData })],
    }),
    unfitted: { ...podOf([deployment()], API_SERVER), hasImageRoots: true },
  };
});

after(async () => {
  await network?.close();
  rmSync(folder, { recursive: true });
});

/** Gives each URL's outcome: `direct`, `proxy`, `refused` without the proxy, or `refused behind the proxy`. */
async function visit(pod, command, urls) {
  const numbered = urls.map((url, index) => `${url}/${index}`);
  const result = await network.run({ ...pod, env: { ...pod.env, CLASSPATH: folder } }, [...command, ...numbered]);
  assert.equal(result.status, 0, `the client did not start or has crashed:\n${result.stderr}`);
  const failed = [...result.stderr.matchAll(/^failed: (\S+)/gm)].map(([, url]) => url);
  const outcomes = numbered.map((url, index) => {
    if (!failed.includes(url)) return result.routes[index];
    const isTunnelled = result.tunnels.some((target) => target.startsWith(`${new URL(url).hostname}:`));
    return isTunnelled ? 'refused behind the proxy' : 'refused';
  });
  return { ...result, outcomes };
}

async function assertRoutes(pod, client, names, moreExceptions) {
  const targets = names.filter((name) => !client.isTlsOnly || TARGETS[name][0].startsWith('https:'));
  const exceptions = { ...client.exceptions, ...moreExceptions };
  const urls = targets.map((name) => TARGETS[name][0]);
  const result = await visit(pod, client.command, urls);
  const wrong = targets.flatMap((name, index) => {
    const allowed = [exceptions[name] ?? TARGETS[name][1]].flat();
    const outcome = result.outcomes[index];
    return allowed.includes(outcome) ? [] : [`${name}, ${urls[index]}: ${outcome}, and not ${allowed.join(' or ')}`];
  });
  assert.deepEqual(wrong, [], [...wrong, result.stderr].join('\n'));
  return result;
}

async function assertDistrusts(pod, command, url) {
  const { outcomes, stderr } = await visit(pod, command, [url]);
  assert.deepEqual(outcomes, ['refused']);
  assert.match(stderr, /certificate|PKIX/i);
}

/** Shows that the client's trust comes from the bundle, and gives the subjects in that. */
async function rootsInFile(client) {
  const files = { ...pods.fitted.files, [BUNDLE]: readFileSync(own.caFile) };
  await assertDistrusts({ ...pods.fitted, files }, client.command, 'https://db');
  const blocks = String(pods.fitted.files[BUNDLE]).match(/-----BEGIN[^]*?-----END CERTIFICATE-----/g);
  return blocks.map((pem) => new X509Certificate(pem).subject);
}

const A_FEW_TARGETS = ['outside', 'outsideByHttp', 'service', 'apiServerAddress'];

for (const [name, client] of Object.entries(CLIENTS)) {
  describe(name, () => {
    test('does not trust the private CA without the render', () =>
      assertDistrusts(pods.unfitted, client.command, 'https://db'));

    test('trusts the private CA, and uses the proxy only for outside names', () =>
      assertRoutes(pods.fitted, client, Object.keys(TARGETS)));

    test('still has the public roots', async () => {
      const roots = client.listsRoots
        ? (await visit(pods.fitted, client.command, [])).stdout.match(/^root: .*/gm)
        : await rootsInFile(client);
      assert.ok(roots.length > 100, `there are only ${roots.length} roots`);
      for (const subject of ['ISRG Root X1', 'corporate']) {
        assert.ok(roots.join().includes(subject), `${subject} is missing`);
      }
    });

    test('works with a proxy that has a password, and does not print it', async () => {
      const { stderr } = await assertRoutes(pods.withLogin, client, A_FEW_TARGETS, client.withLogin);
      assert.ok(![PASSWORD, encodeURIComponent(PASSWORD)].some((it) => stderr.includes(it)), stderr);
    });

    test('works beside an envFrom source that Fitout cannot read', () =>
      assertRoutes(pods.withUnseenSource, client, A_FEW_TARGETS));
  });
}

describe('what the workload sets itself', () => {
  test('NO_PROXY from envFrom holds under both names', async () => {
    for (const name of ['Go net/http', 'wget']) {
      const { outcomes } = await visit(pods.withUnseenSource, CLIENTS[name].command, [`https://${PARTNER}`]);
      assert.deepEqual(outcomes, ['direct'], name);
    }
  });

  test('grpcio takes the same ways beside an envFrom source that Fitout cannot read', () =>
    assertRoutes(pods.withUnseenSource, CLIENTS.grpcio, Object.keys(TARGETS)));

  test('JAVA_TOOL_OPTIONS from envFrom holds', async () => {
    const command = [toolIn('java8', 'java'), '-XshowSettings:properties', '-version'];
    assert.match((await network.run(pods.withUnseenSource, command)).stderr, /greeting = hello/);
  });

  const assertWins = async (command) => {
    const { outcomes, stderr } = await visit(pods.fitted, command, [OWN_SITE]);
    assert.deepEqual(outcomes, ['direct'], stderr);
  };
  test('the bundle alone does not trust its own CA', () =>
    assertDistrusts(pods.fitted, CLIENTS.curl.command, OWN_SITE));
  test('git -c http.sslCAInfo wins', () => assertWins(['git', '-c', `http.sslCAInfo=${own.caFile}`, 'ls-remote']));
  test('curl --cacert wins', () => assertWins(['curl', '--cacert', own.caFile]));
  test('wget --ca-certificate wins', () => assertWins(['wget', '--ca-certificate', own.caFile]));
  test('java -Djavax.net.ssl.trustStore wins, with a JKS file', async () => {
    const store = join(folder, 'own.jks');
    const options = ['-storetype', 'JKS', '-keystore', store, '-storepass', 'changeit', '-file', own.caFile];
    run(toolIn('java8', 'keytool'), ['-importcert', '-noprompt', ...options], { stdio: 'pipe' });
    for (const java of ['java', toolIn('java8', 'java')]) {
      await assertWins([java, `-Djavax.net.ssl.trustStore=${store}`, 'Probe']);
    }
  });
});

describe('naming a client gives it the variable that outranks its own settings', () => {
  const runWith = (client, command) => network.run(fittedPod({ flags: ['--trust-clients', client] }), command);

  test('git then ignores -c http.sslCAInfo', async () => {
    const { stderr } = await runWith('git', [
      'git',
      '-c',
      `http.sslCAInfo=${own.caFile}`,
      'ls-remote',
      `${OWN_SITE}/0`,
    ]);
    assert.match(stderr, /certificate/);
  });

  test('the AWS SDK for Go then refuses an HTTP client of the program', async () => {
    const { stderr } = await runWith('aws', CLIENTS['the AWS SDK for Go'].command);
    assert.match(stderr, /unable to add custom RootCAs/);
  });
});

test('with more Services than its options can hold, Java 8 keeps the CA and the proxy, and later ones get all', async () => {
  const many = Array.from({ length: 200 }, (_, index) => service(`billing-worker-${index}`, 443));
  const pod = fittedPod({ services: [...many, ...SERVICES] });
  await assertRoutes(pod, CLIENTS['Java 8'], ['outside', 'fullName', 'podAddress', 'apiServerAddress']);
  await assertRoutes(pod, CLIENTS['HttpURLConnection of Java'], Object.keys(TARGETS));
});
