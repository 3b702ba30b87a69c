import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { Agent, request } from 'node:https';
import { maskPasswords } from '../log.ts';
import { pause } from '../timing.ts';
import type { Credentials } from './credentials.ts';

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  headers?: OutgoingHttpHeaders;
  /** JSON, as text: parsing it here would round big integers. */
  body?: string;
  /** Milliseconds for the whole exchange, in place of the client's. */
  timeout?: number;
}

export interface ApiResponse {
  status: number;
  text: string;
}

/** The server answered, but not with what was asked for. */
export class ApiError extends Error {
  readonly status: number;

  constructor(response: ApiResponse) {
    super(`the API server answered ${response.status}: ${maskPasswords(response.text).trim().slice(0, 500)}`);
    this.status = response.status;
  }
}

/** Asks for metadata alone. A server that cannot do that sends whole objects. */
export const acceptMetadata = (shape: '' | 'List' = ''): OutgoingHttpHeaders => ({
  accept: `application/json;as=PartialObjectMetadata${shape};g=meta.k8s.io;v=v1,application/json`,
});

const MOST_ATTEMPTS = 5;
const LONGEST_RETRY_AFTER = 60;

/** The milliseconds that the server asks for. As in client-go, a server error may ask as well as a 429. */
function retryAfter({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const asked = headers['retry-after'];
  if (statusCode !== 429 && (statusCode < 500 || asked === undefined)) return undefined;
  return Math.min(Number(asked) || 1, LONGEST_RETRY_AFTER) * 1000;
}

/** Node's own `text` goes through an iterator and a decoder, which shows in the cost of a request. */
function text(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
    response.on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

/** Plain JSON over kept-alive connections. Every request ends with the signal. */
export class Api {
  readonly #agent = new Agent({ keepAlive: true });

  constructor(
    private readonly credentials: Credentials,
    private readonly signal: AbortSignal,
    private readonly timeout: number,
    private readonly userAgent: string,
  ) {
    signal.addEventListener('abort', () => this.#agent.destroy(), { once: true });
  }

  async send(call: ApiRequest): Promise<ApiResponse> {
    const response = await this.open(call);
    return { status: response.statusCode ?? 0, text: await text(response) };
  }

  /** The body of a successful answer. Any other is thrown. */
  async expect(call: ApiRequest): Promise<string> {
    const response = await this.send(call);
    if (response.status >= 300) throw new ApiError(response);
    return response.text;
  }

  /** Gives the answer as a stream, after waiting out the server's requests to slow down. */
  async open(call: ApiRequest, signal = this.signal): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#attempt(call, signal);
      if (response.statusCode === 401) this.credentials.expire();
      const wait = response.statusCode === 401 && attempt === 1 ? 0 : retryAfter(response);
      if (wait === undefined || attempt === MOST_ATTEMPTS) return response;
      await text(response);
      await pause(wait, signal);
    }
  }

  async #attempt(call: ApiRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const options = await this.credentials.options();
    signal.throwIfAborted();
    const query = Object.entries(call.query ?? {}).filter((pair): pair is [string, string] => Boolean(pair[1]));
    const url = new URL(this.credentials.server + call.path);
    url.search = new URLSearchParams(query).toString();
    const headers = {
      'user-agent': this.userAgent,
      accept: 'application/json',
      ...(call.body && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(call.body) }),
      ...(options.headers as OutgoingHttpHeaders | undefined),
      ...call.headers,
    };
    return new Promise((resolve, reject) => {
      // The client's own signal ends every connection of its agent, which costs nothing for each request.
      const own = signal === this.signal && !options.agent ? undefined : signal;
      const sent = request(url, { agent: this.#agent, ...options, method: call.method, headers, signal: own });
      let response: IncomingMessage | undefined;
      const deadline = setTimeout(() => {
        (response ?? sent).destroy(new Error(`no answer in time to ${call.method} ${call.path}`));
        this.#dropIdleConnections();
      }, call.timeout ?? this.timeout);
      sent.on('response', (answer) => resolve((response = answer)));
      sent.on('error', reject).on('close', () => clearTimeout(deadline));
      sent.end(call.body);
    });
  }

  /** Whatever silenced one connection has most likely silenced them all. */
  #dropIdleConnections(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}
