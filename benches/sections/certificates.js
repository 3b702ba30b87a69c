// The npm package beside Node's X509Certificate, on the public roots that Node carries.

import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { beside, warmCost } from '../lib/measure.js';
import { releasePackage } from '../lib/subjects.js';

/** Parses each block, reads what a report shows, and writes the unique ones in order. @param {string} text */
function inspectWithNode(text) {
  const reports = (text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((block) => {
    const certificate = new X509Certificate(block);
    const { fingerprint256, subject, issuer, validFrom, validTo, ca } = certificate;
    return {
      sha256: fingerprint256.replaceAll(':', '').toLowerCase(),
      subject,
      issuer,
      validFrom,
      validTo,
      ca,
      certificate,
    };
  });
  const unique = [...new Map(reports.map((report) => [report.sha256, report])).values()];
  unique.sort((a, b) => (a.sha256 < b.sha256 ? -1 : 1));
  return { certificates: reports, pem: unique.map((report) => report.certificate.toString()).join('') };
}

export default async function* certificates() {
  const { inspectCertificates } = await releasePackage();
  const content = `${rootCertificates.join('\n')}\n`;
  const ours = () => inspectCertificates({ files: [{ path: 'roots.pem', content }] });
  const theirs = () => inspectWithNode(content);

  /** @param {{ certificates: { sha256?: string }[], pem: string }} result */
  const essence = (result) => [result.certificates.map((report) => report.sha256), result.pem];
  assert.deepEqual(essence(await ours()), essence(theirs()));
  yield* await beside(
    [`inspectCertificates(), warm, ${rootCertificates.length} roots`, await warmCost(ours)],
    ['X509Certificate, warm', await warmCost(theirs)],
    3,
  );
}
