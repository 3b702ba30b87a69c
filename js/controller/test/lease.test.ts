import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import { Election } from '../src/kube/lease.ts';
import { fakeApi, json, mockClock, silence } from './fake-api.ts';

const DURATION = 15_000;

/** One Lease, with the server's check of its version. */
function cluster(t: TestContext) {
  let lease: { metadata: { resourceVersion?: string } } | undefined;
  let version = 0;
  return function stand() {
    const candidate = { isCutOff: false, terms: [] as AbortSignal[], stop: new AbortController() };
    const { api } = fakeApi(({ method, body = '' }) => {
      if (candidate.isCutOff) throw new Error('unreachable');
      if (method === 'GET') return json(lease ? 200 : 404, lease ?? {});
      const sent = JSON.parse(body) as NonNullable<typeof lease>;
      if (sent.metadata.resourceVersion !== lease?.metadata.resourceVersion) return json(409, {});
      lease = { ...sent, metadata: { resourceVersion: String(++version) } };
      return json(200, lease);
    });
    const election = new Election(api, { namespace: 'a', name: 'b', duration: DURATION }, silence);
    void election.run(candidate.stop.signal, (term) => candidate.terms.push(term));
    t.after(() => candidate.stop.abort());
    return Object.assign(candidate, { leads: () => candidate.terms.some((term) => !term.aborted) });
  };
}

test('of two that start together one leads, for as long as it renews', async (t) => {
  const [pass, stand] = [mockClock(t), cluster(t)];
  const both = [stand(), stand()];
  await pass(4 * DURATION);
  assert.deepEqual(both.map(({ terms }) => terms.length).sort(), [0, 1]);
  assert.ok(both.some(({ leads }) => leads()));
});

test('a leader that is cut off stops work before the standby begins, and does not come back over it', async (t) => {
  const [pass, stand] = [mockClock(t), cluster(t)];
  const first = stand();
  await pass(100);
  const second = stand();
  await pass(DURATION);
  first.isCutOff = true;
  await pass((DURATION * 2) / 3);
  assert.deepEqual([first.leads(), second.leads()], [false, false]);
  await pass(DURATION);
  first.isCutOff = false;
  await pass(2 * DURATION);
  assert.deepEqual([first.leads(), second.leads()], [false, true]);
});

test('a leader that is stopped hands over without the wait', async (t) => {
  const [pass, stand] = [mockClock(t), cluster(t)];
  const first = stand();
  await pass(100);
  const second = stand();
  await pass(1000);
  first.stop.abort();
  await pass(DURATION / 6);
  assert.deepEqual([first.leads(), second.leads()], [false, true]);
});
