import { Loop } from '../loop.ts';
import type { Surroundings } from '../program.ts';
import { Replica } from '../replica.ts';
import { pause } from '../timing.ts';
import type { Certificates } from './certificates.ts';
import { GivenCertificates } from './given-certificates.ts';
import { keepCreated } from './olm.ts';
import { NAME, type Options } from './options.ts';
import { OwnCertificates } from './own-certificates.ts';
import { Webhook } from './webhook.ts';

/** In milliseconds. */
const RESYNC = 60_000;
const TICK = 100;

/** Answers reviews, and leads when it is elected. */
export async function serve(around: Surroundings, options: Options): Promise<void> {
  const { log, closed } = around;
  const certificates = options.tlsDir
    ? new GivenCertificates(options.tlsDir, around.environmentUntil(closed).api, log)
    : new OwnCertificates(options, around.environmentUntil(closed));
  if (options.ownedBy) void keepCreated(around, options.ownedBy);
  const reviewer = new Loop(around, { role: 'reviewer', resync: RESYNC }, closed);
  const webhook = new Webhook(reviewer, around.metrics);
  try {
    await new Replica(around, NAME).run({
      lead(term) {
        const leader = new Loop(around, { role: 'leader', resync: RESYNC }, term);
        void keepTrusted(leader, certificates, around, options, term);
        return leader;
      },
      isReady: () =>
        webhook.isListening && !webhook.isDraining && reviewer.condition.hasListed && !reviewer.condition.isCutOff,
      /** Listens once the stored revisions and a certificate are loaded, and then follows the certificate. */
      async serve(stop) {
        while (!stop.aborted) {
          if (certificates.material) webhook.use(certificates.material);
          if (certificates.material && !webhook.isListening && reviewer.condition.isReady) {
            await webhook.listen(options.webhookListen);
            log.info('ready');
          }
          await pause(TICK, stop);
        }
        webhook.isDraining = true;
        // The Service takes a moment to stop sending reviews here.
        if (webhook.isListening) await pause(options.shutdownDelay, closed);
      },
    });
  } finally {
    certificates.stop();
    webhook.close();
  }
}

/** Renews the serving certificate, and tells the leader what to register. */
async function keepTrusted(
  leader: Loop,
  certificates: Certificates,
  around: Surroundings,
  { webhookUrl, systemNamespace }: Options,
  term: AbortSignal,
): Promise<void> {
  const { api } = around.environmentUntil(term);
  const target = webhookUrl ? { url: webhookUrl.origin } : { service: { namespace: systemNamespace, name: NAME } };
  let told: string | undefined;
  while (!term.aborted) {
    const { registered } = leader.condition;
    await certificates.renew(api, registered === null ? undefined : Buffer.from(registered, 'base64').toString());
    const pem = certificates.material?.caBundle;
    if (pem !== undefined && pem !== told) {
      leader.announce('addressed', JSON.stringify({ ...target, caBundle: Buffer.from(pem).toString('base64') }));
      told = pem;
    }
    await pause(TICK, term);
  }
}
