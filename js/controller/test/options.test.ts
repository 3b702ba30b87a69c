import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseOptions } from '../src/options.ts';

test('flags are read, with their units', () => {
  assert.deepEqual(
    parseOptions(['--watch-namespace', 'team-a', '--resync=90s', '--listen=[::1]:9'], { KUBECONFIG: 'k' }),
    {
      kubeconfig: 'k',
      systemNamespace: 'fitout-system',
      watchNamespace: 'team-a',
      resync: 90_000,
      leaseDuration: 15_000,
      watchTimeout: 60_000,
      listen: { host: '::1', port: 9 },
      logLevel: 'info',
    },
  );
});

test('wrong usage is refused with the flag and what it takes', () => {
  for (const [flag, message] of [
    ['--resync=300', /--resync must be a duration/],
    ['--resync=0s', /from 1s to 24h/],
    ['--lease-duration=1000h', /from 1s to 24h/],
    ['--watch-namespace=', /one namespace's name/],
    ['--watch-namespace=a,b', /one namespace's name/],
    ['--system-namespace=../x', /one namespace's name/],
    ['--listen=8080', /such as :8080/],
    ['--listen=:70000', /such as :8080/],
    ['--log-level=loud', /one of debug, info/],
    ['--watch', /Unknown option/],
  ] as const) {
    assert.throws(() => parseOptions(['--kubeconfig=k', flag], {}), message, flag);
  }
});

test('outside a pod, no cluster is chosen unasked', () => {
  assert.throws(() => parseOptions([], { HOME: '/home/someone', KUBECONFIG: '' }), /--kubeconfig must say/);
});
