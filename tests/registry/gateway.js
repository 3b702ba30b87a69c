// A server in front of a real registry. It lets a test see each request, and answer some as other registries do.

import { once } from 'node:events';
import { createServer, request as send } from 'node:https';
import { pipeline } from 'node:stream';
import { BASIC, authority, serving } from './site.js';

/** `intercept` gives a status, headers and a body; `true` if it has dealt with the request; or nothing, to pass it on. */
export async function gateway(t, registry, intercept) {
  const requests = [];
  const server = createServer(serving, (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, request, response };
    seen.forward = (
      relay = (reply) => pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {}),
    ) => {
      const { hostname, port } = new URL(`https://${registry.host}`);
      const own = { ...headers, authorization: `Basic ${BASIC}` };
      const upstream = send({ hostname, port, method, path: url, headers: own, ca: authority.cert }, relay);
      pipeline(
        request,
        upstream.on('error', () => response.destroy()),
        () => {},
      );
      return true;
    };
    requests.push(seen);
    void Promise.resolve(intercept?.(seen)).then((given) => {
      const answer = given ?? seen.forward();
      if (answer !== true) response.writeHead(answer[0], answer[1]).end(answer[2]);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { requests, host: `127.0.0.1:${server.address().port}` };
}

export const isUpload = ({ method, url }) => ['PUT', 'PATCH'].includes(method) && url.includes('/blobs/uploads/');
export const isDownload = ({ method, url }) => method === 'GET' && url.includes('/blobs/');
export const isWrite = ({ method }) => !['GET', 'HEAD'].includes(method);
