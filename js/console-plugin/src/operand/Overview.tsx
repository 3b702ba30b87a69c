import { Alert, DescriptionList, Grid, GridItem, Title } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Diagnostics } from '@fitout/ui/parts/Diagnostics.tsx';
import { Message, ObjectName } from '@fitout/ui/parts/names.tsx';
import { Paged } from '@fitout/ui/parts/Paged.tsx';
import { BLUEPRINT, configurationPath, type Operand } from '../cluster/models.ts';
import { Link, ResourceLink, Timestamp } from '../console.ts';
import { currentCondition, StateLabel, stateOf } from '../parts/status.tsx';
import { Fact, ReportedBundle, ReportedCapabilities, ReportedImages } from './reported.tsx';

export function Section({ title, children }: React.PropsWithChildren<{ title: string }>): React.ReactElement {
  return (
    <section className="fitout-section" aria-label={title}>
      <Title headingLevel="h2" className="fitout-bar">
        {title}
      </Title>
      {children}
    </section>
  );
}

function Facts({ operand }: { operand: Operand }): React.ReactElement {
  const t = useT();
  const { metadata, spec, status } = operand;
  return (
    <Grid hasGutter md={6}>
      <GridItem>
        <DescriptionList>
          <Fact term={t('Name')}>{metadata.name}</Fact>
          <Fact term={t('Namespace')}>
            <ResourceLink groupVersionKind={{ version: 'v1', kind: 'Namespace' }} name={metadata.namespace} />
          </Fact>
          <Fact term={t('Blueprint')}>
            <div className="fitout-row">
              <ResourceLink inline groupVersionKind={BLUEPRINT} name={spec.blueprint} />
              {status?.version && <span>{status.version}</span>}
              <span className="fitout-subtle">·</span>
              <Link to={configurationPath(spec.blueprint)}>{t('Configuration')}</Link>
            </div>
          </Fact>
          <Fact term={t('Created at')}>
            <Timestamp timestamp={metadata.creationTimestamp ?? ''} />
          </Fact>
        </DescriptionList>
      </GridItem>
      <GridItem className="fitout-stack">
        <DescriptionList>
          <Fact term={t('Status')}>
            <StateLabel state={stateOf(operand)} />
            <div className="fitout-subtle">
              <Message text={currentCondition(operand)?.message ?? ''} />
            </div>
          </Fact>
          <Fact term={t('Capabilities')}>
            <ReportedCapabilities operand={operand} />
          </Fact>
        </DescriptionList>
        <ReportedBundle operand={operand} />
      </GridItem>
    </Grid>
  );
}

export function Overview({ operand }: { operand: Operand }): React.ReactElement {
  const t = useT();
  const { diagnostics: problems = [], inventory = [], images } = operand.status ?? {};
  const isBlocked = stateOf(operand) === 'blocked';
  return (
    <>
      {isBlocked && problems.length > 0 && (
        <Alert
          variant="danger"
          isInline
          component="h2"
          title={t('This Operand is blocked. What runs stays as it was last applied.')}
        >
          <Diagnostics problems={problems} />
        </Alert>
      )}
      <Section title={t('Operand details')}>
        <Facts operand={operand} />
      </Section>
      {!isBlocked && problems.length > 0 && (
        <Section title={t('Problems')}>
          <Diagnostics problems={problems} />
        </Section>
      )}
      <Section title={t('Applied images')}>
        <ReportedImages images={images} />
      </Section>
      {inventory.length > 0 && (
        <Section title={t('Objects')}>
          <Paged items={inventory} label={t('Objects')} searchIn={({ id }) => id}>
            {(page) =>
              page.map(({ id }) => (
                <div key={id} className="fitout-item">
                  <ObjectName id={id} withNamespace />
                </div>
              ))
            }
          </Paged>
        </Section>
      )}
    </>
  );
}
