// The entry point for Node, whose fetch reads no files.

import { Buffer } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { host } from './host.ts';

host.open = async (wasm = new URL('../wasm/fitout_bg.wasm', import.meta.url)) => {
  if (typeof wasm !== 'string' && !(wasm instanceof URL)) return wasm;
  const address = String(wasm);
  if (/^https?:/.test(address)) return wasm;
  return readFile(address.startsWith('file:') ? new URL(address) : address);
};
host.base64 = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');

export * from './index.ts';
