// A proxy in front of the test's API server, for faults that the server will not make on request.
import { EventEmitter, on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { KEEP_ALIVE } from './processes.js';

export class FaultyProxy {
  /** Called with each request and response. It returns true for a request that it has dealt with itself. */
  intercept = () => false;
  /** The requests whose answers have not ended. */
  open = new Set();
  #agent = new Agent(KEEP_ALIVE);
  #chunks = new EventEmitter();
  #plane;
  #server;

  static async start(plane) {
    const proxy = new FaultyProxy();
    const identity = { cert: plane.ca, key: readFileSync(plane.file('apiserver.key')) };
    proxy.#plane = plane;
    proxy.#server = createServer(identity, (incoming, response) => {
      if (!proxy.intercept(incoming, response)) proxy.forward(incoming, response);
    });
    proxy.#server.keepAliveTimeout = 0;
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `https://127.0.0.1:${proxy.#server.address().port}`;
    return proxy;
  }

  get watches() {
    return [...this.open].filter(({ url }) => url.includes('watch=true'));
  }

  /** The open watches stay open, and never say anything again. */
  stallWatches() {
    for (const watch of this.watches) watch.silence();
  }

  cutWatches() {
    for (const { response } of this.watches) response.destroy();
  }

  /** Waits until a part of an answer that matches has been passed on. */
  async passed(pattern) {
    for await (const [chunk] of on(this.#chunks, 'chunk')) if (pattern.test(chunk)) return;
  }

  stop() {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  forward(incoming, response) {
    const plane = this.#plane;
    const { method, headers, url } = incoming;
    const sent = request(plane.url + url, { method, headers, ca: plane.ca, agent: this.#agent });
    let silent = false;
    const exchange = { url, response, silence: () => (silent = true) };
    const fail = () => silent || response.destroy();
    this.open.add(exchange);
    response.on('close', () => {
      this.open.delete(exchange);
      if (!response.writableFinished) sent.destroy();
    });
    incoming.pipe(sent).on('error', fail);
    sent.on('response', (answer) => {
      if (!silent) response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('data', (chunk) => silent || response.write(chunk));
      answer.on('data', (chunk) => this.#chunks.emit('chunk', chunk));
      answer.on('end', () => silent || response.end()).on('error', fail);
    });
  }
}
