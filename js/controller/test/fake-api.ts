// An API server that a test answers by hand, and a clock that it moves.
import { PassThrough } from 'node:stream';
import type { TestContext } from 'node:test';
import { type Api, ApiError, type ApiRequest, type ApiResponse } from '../src/kube/api.ts';
import type { Log } from '../src/log.ts';

const settle = async () => {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
};

/** Gives a function that lets this many milliseconds pass. */
export function mockClock(t: TestContext) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  t.mock.method(performance, 'now', () => Date.now());
  return async (milliseconds: number) => {
    for (let left = milliseconds; left > 0; left -= 100) {
      await settle();
      t.mock.timers.tick(Math.min(left, 100));
    }
    await settle();
  };
}

export const json = (status: number, body: unknown): ApiResponse => ({ status, text: JSON.stringify(body) });

const quiet = () => undefined;
export const silence: Log = { debug: quiet, info: quiet, warn: quiet, error: quiet };

/** `answer` deals with all but watches, each of which stays open until the test ends its stream. */
export function fakeApi(answer: (call: ApiRequest) => ApiResponse | Promise<ApiResponse>) {
  const watches: { call: ApiRequest; stream: PassThrough }[] = [];
  const api = {
    send: async (call: ApiRequest) => answer(call),
    async expect(call: ApiRequest) {
      const response = await answer(call);
      if (response.status >= 300) throw new ApiError(response);
      return response.text;
    },
    open(call: ApiRequest) {
      const stream = Object.assign(new PassThrough(), { statusCode: 200 });
      watches.push({ call, stream });
      return Promise.resolve(stream);
    },
  };
  return { api: api as unknown as Api, watches };
}
