import { Label, PageSection } from '@patternfly/react-core';
import { CubesIcon } from '@patternfly/react-icons';
import { Table, Tbody, Td, Th, Thead, Tr } from '@patternfly/react-table';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Choice } from '@fitout/ui/parts/Choice.tsx';
import { isHotFix } from '@fitout/ui/parts/labels.tsx';
import { ImageName } from '@fitout/ui/parts/names.tsx';
import { Paged } from '@fitout/ui/parts/Paged.tsx';
import { Empty } from '@fitout/ui/parts/states.tsx';
import { BLUEPRINT, keyOf, OPERAND, type Operand } from '../cluster/models.ts';
import { useOperands } from '../cluster/use-operands.ts';
import { DocumentTitle, ListPageCreate, ListPageHeader, ResourceLink } from '../console.ts';
import { WhenLoaded } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import {
  currentCondition,
  NextExpiry,
  OperandLink,
  StateLabel,
  stateName,
  stateOf,
  STATES,
  type State,
} from '../parts/status.tsx';

const FIRST_IMAGES = 2;

const imagesOf = ({ status }: Operand): string[] => [...new Set(status?.images?.map(({ image }) => image))];
const hotFixesOf = ({ status }: Operand): number =>
  new Set(status?.images?.filter(({ rule }) => isHotFix(rule)).map(({ image }) => image)).size;

function Status({ operand }: { operand: Operand }): React.ReactElement {
  const state = stateOf(operand);
  const condition = currentCondition(operand);
  return (
    <>
      <StateLabel state={state} />
      {state === 'blocked' && (
        <div className="fitout-subtle fitout-state" title={condition?.message}>
          {condition?.reason}
        </div>
      )}
    </>
  );
}

function ImageNames({ images }: { images: string[] }): React.ReactElement {
  const t = useT();
  if (images.length === 0) return <span className="fitout-subtle">{t('None applied')}</span>;
  return (
    <>
      {images.slice(0, FIRST_IMAGES).map((image) => (
        <div key={image}>
          <ImageName image={image} />
        </div>
      ))}
      {images.length > FIRST_IMAGES && (
        <span className="fitout-subtle">{t('{{more}} more', { more: images.length - FIRST_IMAGES })}</span>
      )}
    </>
  );
}

function HotFixes({ operand }: { operand: Operand }): React.ReactElement {
  const t = useT();
  const [active, lapsed] = [hotFixesOf(operand), operand.status?.lapsedOverrides?.length ?? 0];
  return (
    <div className="fitout-row">
      {active > 0 && (
        <Label isCompact color="orange">
          {t('{{active}} active', { active })}
        </Label>
      )}
      {lapsed > 0 && (
        <Label isCompact color="yellow">
          {t('{{lapsed}} lapsed', { lapsed })}
        </Label>
      )}
      {active + lapsed === 0 && <span className="fitout-subtle">{t('None')}</span>}
    </div>
  );
}

interface Column {
  title: string;
  width?: 10 | 15 | 25 | 30;
  sortBy: (operand: Operand) => string;
  cell: (operand: Operand) => React.ReactNode;
}

function useColumns(withNamespace: boolean): Column[] {
  const t = useT();
  const namespace: Column = {
    title: t('Namespace'),
    sortBy: keyOf,
    cell: ({ metadata }) => (
      <ResourceLink groupVersionKind={{ version: 'v1', kind: 'Namespace' }} name={metadata.namespace} />
    ),
  };
  return [
    { title: t('Name'), sortBy: ({ metadata }) => metadata.name, cell: (operand) => <OperandLink operand={operand} /> },
    ...(withNamespace ? [namespace] : []),
    { title: t('Status'), sortBy: stateOf, cell: (operand) => <Status operand={operand} /> },
    {
      title: t('Blueprint'),
      sortBy: ({ spec }) => spec.blueprint,
      cell: ({ spec, status }) => (
        <>
          <ResourceLink groupVersionKind={BLUEPRINT} name={spec.blueprint} />
          <span className="fitout-subtle">{status?.version}</span>
        </>
      ),
    },
    {
      title: t('Images'),
      width: 30,
      sortBy: (operand) => imagesOf(operand).join(),
      cell: (operand) => <ImageNames images={imagesOf(operand)} />,
    },
    {
      title: t('Hot-fixes'),
      sortBy: (operand) => String(hotFixesOf(operand)),
      cell: (operand) => <HotFixes operand={operand} />,
    },
    {
      title: t('Next CA expiry'),
      sortBy: ({ status }) => status?.bundle?.nextExpiry ?? 'never',
      cell: (operand) => <NextExpiry operand={operand} />,
    },
  ];
}

const collator = new Intl.Collator(undefined, { numeric: true });

function OperandTable({
  operands,
  withNamespace,
}: {
  operands: Operand[];
  withNamespace: boolean;
}): React.ReactElement {
  const t = useT();
  const columns = useColumns(withNamespace);
  const [wanted, setWanted] = React.useState<State | 'all'>('all');
  const [sortBy, setSortBy] = React.useState<{ index: number; direction: 'asc' | 'desc' }>({
    index: 0,
    direction: 'asc',
  });
  const having = (state: State | 'all'): Operand[] =>
    operands.filter((operand) => state === 'all' || stateOf(operand) === state);
  const value = columns[sortBy.index]?.sortBy ?? keyOf;
  const sign = sortBy.direction === 'asc' ? 1 : -1;
  const sorted = having(wanted).sort(
    (a, b) => sign * (collator.compare(value(a), value(b)) || collator.compare(keyOf(a), keyOf(b))),
  );
  const states = (['all', ...STATES] as const).map((state) => ({
    value: state,
    label: `${state === 'all' ? t('All') : stateName(state, t)} (${having(state).length})`,
  }));
  return (
    <Paged
      items={sorted}
      label={t('Operands')}
      perPage={50}
      controls={<Choice label={t('Status')} showLabel value={wanted} options={states} onChange={setWanted} />}
      searchIn={(operand) => [keyOf(operand), operand.spec.blueprint, ...imagesOf(operand)].join(' ')}
    >
      {(page) => (
        <Table variant="compact" aria-label={t('Operands')}>
          <Thead noWrap>
            <Tr>
              {columns.map(({ title, width }, columnIndex) => (
                <Th
                  key={title}
                  width={width}
                  sort={{ sortBy, columnIndex, onSort: (_, index, direction) => setSortBy({ index, direction }) }}
                >
                  {title}
                </Th>
              ))}
            </Tr>
          </Thead>
          <Tbody>
            {page.map((operand) => (
              <Tr key={keyOf(operand)}>
                {columns.map(({ title, cell }) => (
                  <Td key={title} dataLabel={title}>
                    <div>{cell(operand)}</div>
                  </Td>
                ))}
              </Tr>
            ))}
          </Tbody>
        </Table>
      )}
    </Paged>
  );
}

export function OperandList({ namespace }: { namespace?: string }): React.ReactElement {
  const t = useT();
  const watched = useOperands(namespace);
  return (
    <ClusterHost>
      <DocumentTitle>{t('Operands')}</DocumentTitle>
      <ListPageHeader title={t('Operands')}>
        <ListPageCreate groupVersionKind={OPERAND} createAccessReview={{ groupVersionKind: OPERAND, namespace }}>
          {t('Create Operand')}
        </ListPageCreate>
      </ListPageHeader>
      <PageSection className="fitout">
        <WhenLoaded watched={watched}>
          {(operands) =>
            operands.length > 0 ? (
              <OperandTable operands={operands} withNamespace={!namespace} />
            ) : (
              <Empty icon={CubesIcon} title={t('No Operands found')}>
                {t('An Operand is one installation of a Blueprint, in one namespace.')}
              </Empty>
            )
          }
        </WhenLoaded>
      </PageSection>
    </ClusterHost>
  );
}
