import { PageSection } from '@patternfly/react-core';
import { CubesIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { Choice } from '@fitout/ui/parts/Choice.tsx';
import { Empty, Loading } from '@fitout/ui/parts/states.tsx';
import { listAll, useCluster, type Cluster } from '../cluster/inputs.ts';
import { BlueprintModel, keyOf } from '../cluster/models.ts';
import { useOperands } from '../cluster/use-operands.ts';
import { DocumentTitle, ListPageHeader, useSearchParams } from '../console.ts';
import { Refused } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import { isBehind, isStuck } from '../parts/status.tsx';
import { Configuration } from './Configuration.tsx';
import { takeSnapshot } from './snapshot.ts';

function OfBlueprint({
  name,
  cluster,
  children,
}: React.PropsWithChildren<{ name: string; cluster: Cluster }>): React.ReactElement {
  const { data, loaded } = useOperands(undefined);
  const pulse = (loaded ? data : []).map((operand) =>
    [keyOf(operand), operand.metadata.generation, isStuck(operand), isBehind(operand)].join(),
  );
  const retake = React.useCallback(() => takeSnapshot(name, cluster), [name, cluster]);
  return (
    <Configuration name={`Blueprint ${name}`} retake={retake} pulse={pulse.join()} rolloutPath="/dashboards/fitout">
      {children}
    </Configuration>
  );
}

const listBlueprints = async (): Promise<string[]> =>
  (await listAll(BlueprintModel)).map(({ metadata }) => metadata.name);

function ForBlueprint(): React.ReactElement {
  const t = useT();
  const [search, setSearch] = useSearchParams();
  const cluster = useCluster();
  const { value: names, error, retry } = useAnswer(listBlueprints);
  if (error)
    return (
      <Refused error={error} retry={retry}>
        {t(
          'The configuration is for the whole cluster, and editing it needs the right to list Blueprints. Ask an administrator.',
        )}
      </Refused>
    );
  if (!names || !cluster) return <Loading />;
  const name = search.get('blueprint') ?? names[0];
  if (name === undefined)
    return (
      <Empty icon={CubesIcon} title={t('No Blueprints found')}>
        {t('Each Blueprint names the ConfigMap that configures it.')}
      </Empty>
    );
  return (
    <OfBlueprint key={name} name={name} cluster={cluster}>
      <Choice
        label={t('Blueprint')}
        showLabel
        value={name}
        options={names.map((value) => ({ value, label: value }))}
        onChange={(blueprint) => setSearch({ blueprint })}
      />
    </OfBlueprint>
  );
}

export function ConfigurationPage(): React.ReactElement {
  const t = useT();
  return (
    <ClusterHost>
      <DocumentTitle>{t('Fitout configuration')}</DocumentTitle>
      <ListPageHeader
        title={t('Fitout configuration')}
        helpText={t('Hot-fix an image or switch a feature flag, and see what would restart before you save.')}
      />
      <PageSection className="fitout">
        <ForBlueprint />
      </PageSection>
    </ClusterHost>
  );
}
