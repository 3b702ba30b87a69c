// probe.js https|fetch URL...: requests each URL, and prints the roots that Node has loaded.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';

const CLIENTS = {
  async https(url) {
    const [response] = await once((url.startsWith('https:') ? https : http).get(url), 'response');
    await text(response);
  },
  async fetch(url) {
    await (await fetch(url)).text();
  },
};

const [client, ...urls] = process.argv.slice(2);
for (const url of urls) {
  try {
    await CLIENTS[client](url);
  } catch (error) {
    console.error('failed:', url, String(error.cause ?? error));
  }
}
for (const root of tls.getCACertificates?.() ?? []) {
  console.log('root:', new X509Certificate(root).subject.replaceAll('\n', ', '));
}
