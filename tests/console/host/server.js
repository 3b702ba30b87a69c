// The console's back end, as far as a plugin meets it: the page, the plugin's files and the API server.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { Agent, request } from 'node:https';
import { createRequire } from 'node:module';
import { basename, dirname, extname, join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../../../scripts/lib/tools.js';
import { KEEP_ALIVE } from '../../cluster/harness/processes.js';
import { startNginx } from './nginx.js';

/** Stricter than the console's, which allows eval and only reports. */
const POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:";
const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.woff2': 'font/woff2' };

const page = (react) => `<!doctype html>
<html lang="en"><title>Console</title><link rel="icon" href="data:,">
<link rel="stylesheet" href="/static/react-${react}.css"><script type="module" src="/static/react-${react}.js"></script>
<div id="root"></div></html>`;

async function bundle(react) {
  // The root has React 17, and this folder's package has 18.
  const { resolve } = createRequire(join(root, react === 17 ? '' : 'tests/console', 'package.json'));
  const folderOf = (name) => [name, dirname(resolve(`${name}/package.json`))];
  const { outputFiles } = await build({
    entryPoints: { [`react-${react}`]: join(root, 'tests/console/host/main.jsx') },
    alias: {
      ...Object.fromEntries(['react', 'react-dom'].map(folderOf)),
      '@console/internal/models': join(root, 'tests/console/package.json'),
    },
    define: { 'process.env.NODE_ENV': '"production"', 'window.SERVER_FLAGS': '{"basePath":"/"}' },
    loader: { '.woff2': 'file' },
    plugins: [
      { name: 'one-style-sheet', setup: (b) => b.onLoad({ filter: /react-styles.*\.css$/ }, () => ({ contents: '' })) },
    ],
    bundle: true,
    format: 'esm',
    outdir: 'static',
    write: false,
    logLevel: 'error',
  });
  return outputFiles.map(({ path, contents }) => [`/static/${basename(path)}`, contents]);
}

const cookie = (incoming, name) => new RegExp(`${name}=([^;]*)`).exec(incoming.headers.cookie ?? '')?.[1];

/** A browser's cookies `token` and `react` choose its user and its release of React. */
export async function startHost(world) {
  const files = new Map((await Promise.all([17, 18].map(bundle))).flat());
  const nginx = await startNginx();
  const agent = new Agent(KEEP_ALIVE);
  const sockets = new Set();

  function forward(incoming) {
    const [, target, path] = /^\/api\/(kubernetes|plugins\/fitout)(\/.*)$/.exec(incoming.url);
    const { method, headers } = incoming;
    const { plane } = world;
    const options =
      target === 'kubernetes'
        ? {
            port: new URL(plane.url).port,
            ca: plane.ca,
            path,
            headers: { ...headers, authorization: `Bearer ${cookie(incoming, 'token')}` },
          }
        : {
            port: nginx.port,
            ca: nginx.ca,
            path: path.split('?')[0],
            headers: { 'accept-encoding': headers['accept-encoding'] ?? '' },
          };
    return request({ host: '127.0.0.1', method, agent, ...options });
  }

  const server = createServer((incoming, outgoing) => {
    outgoing.setHeader('x-content-type-options', 'nosniff');
    if (/^\/api\/(kubernetes|plugins\/fitout)\//.test(incoming.url)) {
      incoming
        .pipe(forward(incoming))
        .on('response', (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)))
        .on('error', () => outgoing.destroy());
    } else if (files.has(incoming.url)) {
      outgoing.writeHead(200, { 'content-type': TYPES[extname(incoming.url)] }).end(files.get(incoming.url));
    } else {
      outgoing
        .writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': POLICY })
        .end(page(cookie(incoming, 'react')));
    }
  });

  // The browser closes its connections. One closed from here could take a request with it.
  server.keepAliveTimeout = 0;
  server.on('connection', (socket) => sockets.add(socket));
  server.on('upgrade', (incoming, socket) => {
    socket.on('error', () => socket.destroy());
    forward(incoming)
      .on('upgrade', ({ headers }, upstream, head) => {
        const lines = Object.entries(headers)
          .filter(([, value]) => value)
          .map(([name, value]) => `${name}: ${value}\r\n`);
        socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
        socket.write(head);
        upstream.on('error', () => socket.destroy());
        socket
          .on('close', () => upstream.destroy())
          .pipe(upstream)
          .pipe(socket);
      })
      .on('response', () => socket.destroy())
      .on('error', () => socket.destroy())
      .end();
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    async stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
      agent.destroy();
      await nginx.stop();
    },
  };
}
