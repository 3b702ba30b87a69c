// Stands in for kube-proxy, for the two Services that Fitout needs: the API server's, and the webhook's.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { SYSTEM } from '../cluster/harness/fitout.js';
import { isReady } from '../cluster/harness/objects.js';

const API_SERVER = '10.0.0.1';

async function endpointOf(plane, address) {
  if (address === API_SERVER) return { host: '127.0.0.1', port: new URL(plane.url).port };
  const { items } = await plane.get(
    `/api/v1/namespaces/${SYSTEM}/pods?labelSelector=app.kubernetes.io/name=fitout-admission`,
  );
  const pod = items.find((it) => isReady(it) && !it.metadata.deletionTimestamp);
  return pod && { host: pod.status.podIP, port: 8443 };
}

async function forward(plane, socket) {
  socket.on('error', () => socket.destroy());
  const endpoint = await endpointOf(plane, socket.localAddress).catch(() => undefined);
  if (!endpoint) return void socket.resetAndDestroy();
  const upstream = connect({ ...endpoint, noDelay: true }).on('error', () => socket.destroy());
  socket.on('close', () => upstream.destroy());
  socket.pipe(upstream).pipe(socket);
}

/** Every Service's address is this node's own, in a network namespace that leads nowhere else. */
export async function serveServices(plane) {
  const server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => void forward(plane, socket));
  await once(server.listen(443, '0.0.0.0').unref(), 'listening');
  return server;
}
