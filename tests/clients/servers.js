// Runs inside the namespaces that network.js makes. The first message has the settings, and each later one a command.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { runInPod } from './pod.js';

/** The proxy connects from this address, by which the servers know it. */
const FROM_PROXY = { host: '127.0.0.1', localAddress: '127.0.0.2' };
const AWS_ANSWER = '<GetCallerIdentityResponse><GetCallerIdentityResult/></GetCallerIdentityResponse>';

let seen;

function answer(request, response) {
  const isFromProxy = request.socket.remoteAddress.endsWith(FROM_PROXY.localAddress);
  seen.routes[request.url.split('/')[1]] = isFromProxy ? 'proxy' : 'direct';
  request.resume().on('end', () => {
    if (request.headers['content-type'] === 'application/grpc') {
      response.setHeader('content-type', 'application/grpc');
      response.addTrailers({ 'grpc-status': '0' });
      response.end(Buffer.alloc(5));
    } else {
      // git takes an empty answer for an empty repository.
      response.end(request.method === 'POST' ? AWS_ANSWER : '');
    }
  });
}

function createProxy(login) {
  const isAllowed = ({ headers }) => !login || headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  const challenge = 'Basic realm="proxy"';
  const proxy = createServer((request, response) => {
    if (!isAllowed(request)) {
      response.writeHead(407, { 'proxy-authenticate': challenge }).end();
      return;
    }
    const { method, headers } = request;
    const options = { ...FROM_PROXY, path: new URL(request.url).pathname, method, headers, agent: false };
    request.pipe(forward(options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))));
  });
  return proxy.on('connect', (request, client) => {
    client.on('error', () => client.destroy());
    if (!isAllowed(request)) {
      client.end(`HTTP/1.1 407 Log in\r\nProxy-Authenticate: ${challenge}\r\nConnection: close\r\n\r\n`);
      return;
    }
    seen.tunnels.push(request.url);
    const server = connect({ ...FROM_PROXY, port: Number(request.url.split(':').at(-1)) });
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, server, client, () => server.destroy());
  });
}

/** `sites` has TLS options by port, and `proxies` has a login, or none, by port. */
async function start({ folder, names, addresses, sites, proxies }) {
  assert.deepEqual(networkInterfaces(), {}, 'this must run in a new network namespace');
  execFileSync('ip', ['link', 'set', 'lo', 'up']);
  for (const address of addresses) execFileSync('ip', ['address', 'add', address, 'dev', 'lo']);
  const files = {
    hosts: ['localhost', ...names].map((name) => `127.0.0.1 ${name}\n`).join(''),
    'resolv.conf': 'nameserver 127.0.0.1\n',
    'nsswitch.conf': 'passwd: files\nhosts: files\n',
  };
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content);
    execFileSync('mount', ['--no-mtab', '--bind', join(folder, name), join('/etc', name)]);
  }
  const servers = [
    createServer(answer).listen(80),
    ...Object.entries(sites).map(([port, tls]) =>
      createSecureServer({ ...tls, allowHTTP1: true }, answer).listen(port),
    ),
    ...Object.entries(proxies).map(([port, login]) => createProxy(login).listen(port)),
  ];
  await Promise.all(servers.map((server) => once(server, 'listening')));
}

async function run({ pod, command }) {
  seen = { routes: {}, tunnels: [] };
  process.send({ ...(await runInPod(pod, command)), ...seen });
}

process.on('disconnect', () => process.exit());
const [settings] = await once(process, 'message');
await start(settings);
process.on('message', (message) => void run(message));
process.send({});
