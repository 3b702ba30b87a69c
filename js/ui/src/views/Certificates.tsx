import { CertificateIcon } from '@patternfly/react-icons';
import { Table, Tbody, Td, Th, Thead, Tr } from '@patternfly/react-table';
import * as React from 'react';
import type { BundleSummary, CertificateReport } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { VerdictLabel } from '../parts/labels.tsx';
import { commonName, Expiry, Message, ObjectName, SourceLink } from '../parts/names.tsx';
import { Paged } from '../parts/Paged.tsx';
import { Empty } from '../parts/states.tsx';
import { Timeline } from './Timeline.tsx';

function Summary({ bundle }: { bundle: BundleSummary }): React.ReactElement {
  const t = useT();
  return (
    <div className="fitout-bar">
      <div className="fitout-row">
        <strong>{t('{{count}} certificates in the bundle', { count: bundle.count })}</strong>
        {bundle.configMap && <ObjectName id={bundle.configMap} />}
      </div>
      <div className="fitout-subtle">
        {[
          t('Mounted by {{count}} workloads', { count: bundle.workloads?.length ?? 0 }),
          bundle.publicRoots ? t('holds public roots') : t('holds no set of public roots'),
          ...(bundle.addedRoots > 0 ? [t('adds {{added}} roots of Mozilla', { added: bundle.addedRoots })] : []),
          ...(bundle.variables ? [t('sets {{names}}', { names: bundle.variables.join(', ') })] : []),
        ].join(' · ')}
      </div>
    </div>
  );
}

function Row({ certificate }: { certificate: CertificateReport }): React.ReactElement {
  const t = useT();
  const { subject, keyType, sha256, verdict, reason, included, notAfter, source, key } = certificate;
  return (
    <Tr>
      <Td dataLabel={t('Certificate')} modifier="breakWord">
        <bdi title={subject}>
          <strong>{subject === undefined ? t('Not a certificate') : commonName(subject)}</strong>
        </bdi>{' '}
        <SourceLink at={certificate} />
        <div className="fitout-subtle">{subject !== `CN=${commonName(subject)}` && subject}</div>
        <div className="fitout-subtle" title={sha256}>
          {[keyType, sha256 && `SHA-256 ${sha256.slice(0, 12)}`].filter(Boolean).join(' · ')}
        </div>
        <div className="fitout-subtle">{source !== certificate.file && [source, key].filter(Boolean).join(' · ')}</div>
      </Td>
      <Td dataLabel={t('Verdict')} modifier="breakWord">
        <VerdictLabel verdict={verdict} />
        <div className="fitout-subtle">
          <Message text={[reason, included ? '' : t('not in the bundle')].filter(Boolean).join(' · ')} />
        </div>
      </Td>
      <Td dataLabel={t('Expires')}>{notAfter && <Expiry time={notAfter} />}</Td>
    </Tr>
  );
}

/** What needs attention comes first, then what expires first. */
function byUrgency(a: CertificateReport, b: CertificateReport): number {
  const rank = ({ verdict }: CertificateReport): number => ['kept', 'duplicate'].indexOf(verdict);
  return rank(a) - rank(b) || (a.notAfter ?? '').localeCompare(b.notAfter ?? '');
}

interface Props {
  certificates: CertificateReport[];
  bundle: BundleSummary | undefined;
}

export const Certificates = React.memo(function Certificates({ certificates, bundle }: Props) {
  const t = useT();
  if (certificates.length === 0) {
    return (
      <Empty icon={CertificateIcon} title={t('No CA bundle')}>
        {t('No source supplies a certificate, so containers trust the authorities in their own images.')}
      </Empty>
    );
  }
  return (
    <>
      {bundle && <Summary bundle={bundle} />}
      <Timeline certificates={certificates} />
      <Paged
        items={certificates.toSorted(byUrgency)}
        label={t('Certificates')}
        searchIn={({ subject = '', sha256 = '', source, verdict }) => `${subject} ${sha256} ${source} ${verdict}`}
      >
        {(page) => (
          <Table variant="compact" gridBreakPoint="" aria-label={t('Certificates')}>
            <Thead>
              <Tr>
                <Th width={60}>{t('Certificate')}</Th>
                <Th width={25}>{t('Verdict')}</Th>
                <Th>{t('Expires')}</Th>
              </Tr>
            </Thead>
            <Tbody>
              {page.map((certificate, index) => (
                <Row key={index} certificate={certificate} />
              ))}
            </Tbody>
          </Table>
        )}
      </Paged>
    </>
  );
});
