import { Label, PageSection } from '@patternfly/react-core';
import { CubesIcon } from '@patternfly/react-icons';
import { Table, Tbody, Td, Th, Thead, Tr } from '@patternfly/react-table';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Choice } from '@fitout/ui/parts/Choice.tsx';
import { isHotFix } from '@fitout/ui/parts/labels.tsx';
import { More } from '@fitout/ui/parts/More.tsx';
import { commonName, ImageName } from '@fitout/ui/parts/names.tsx';
import { Paged } from '@fitout/ui/parts/Paged.tsx';
import { Empty } from '@fitout/ui/parts/states.tsx';
import { nextAuthorities } from '../cluster/authorities.ts';
import { keyOf, OPERAND, statusOf, type Operand } from '../cluster/models.ts';
import { useOperands } from '../cluster/use-operands.ts';
import { DocumentTitle, ListPageCreate, ListPageHeader, ResourceLink, useSearchParams } from '../console.ts';
import { WhenLoaded } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import { BlueprintLink } from '../parts/links.tsx';
import { currentCondition, NextExpiry, OperandLink, StateLabel, stateName, stateOf, STATES } from '../parts/status.tsx';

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
    <More items={images} first={FIRST_IMAGES}>
      {(image) => <ImageName image={image} />}
    </More>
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
  /** The console breaks a link's text anywhere, so without one such a column gets the least room. */
  width?: 15 | 25;
  sortBy: (operand: Operand) => string;
  cell: (operand: Operand) => React.ReactNode;
}

function useColumns(withNamespace: boolean): Column[] {
  const t = useT();
  const namespace: Column = {
    title: t('Namespace'),
    width: 15,
    sortBy: keyOf,
    cell: ({ metadata }) => (
      <ResourceLink groupVersionKind={{ version: 'v1', kind: 'Namespace' }} name={metadata.namespace} />
    ),
  };
  return [
    {
      title: t('Name'),
      width: 15,
      sortBy: ({ metadata }) => metadata.name,
      cell: (operand) => <OperandLink operand={operand} />,
    },
    ...(withNamespace ? [namespace] : []),
    { title: t('Status'), sortBy: stateOf, cell: (operand) => <Status operand={operand} /> },
    {
      title: t('Blueprint'),
      sortBy: ({ spec }) => spec.blueprint,
      cell: ({ spec, status }) => (
        <>
          <BlueprintLink name={spec.blueprint} />
          <div className="fitout-subtle">{status?.version}</div>
        </>
      ),
    },
    {
      title: t('Images'),
      width: 25,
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

/** A filter that is kept in the address too, so that Back finds it as it was. */
function useParameter(name: string, usual: string): [string, (value: string) => void] {
  const [search, setSearch] = useSearchParams();
  // The router may take a moment to follow, and typing must not wait for it.
  const [value, setValue] = React.useState(search.get(name) ?? usual);
  const set = (next: string): void => {
    const changed = new URLSearchParams(search);
    if (next === usual) changed.delete(name);
    else changed.set(name, next);
    setValue(next);
    setSearch(changed, { replace: true });
  };
  return [value, set];
}

interface TableProps {
  operands: Operand[];
  withNamespace: boolean;
}

function OperandTable({ operands, withNamespace }: TableProps): React.ReactElement {
  const t = useT();
  const columns = useColumns(withNamespace);
  const [wanted, setWanted] = useParameter('status', 'all');
  const [ca, setCa] = useParameter('ca', 'all');
  const filtering = useParameter('filter', '');
  const authorities = nextAuthorities(operands);
  const trusting = ca === 'all' ? operands : (authorities.find(({ key }) => key === ca)?.operands ?? []);
  const [sortBy, setSortBy] = React.useState<{ index: number; direction: 'asc' | 'desc' }>({
    index: 0,
    direction: 'asc',
  });
  const having = (state: string): Operand[] =>
    trusting.filter((operand) => state === 'all' || stateOf(operand) === state);
  const value = columns[sortBy.index]?.sortBy ?? keyOf;
  const sign = sortBy.direction === 'asc' ? 1 : -1;
  const sorted = having(wanted).sort(
    (a, b) => sign * (collator.compare(value(a), value(b)) || collator.compare(keyOf(a), keyOf(b))),
  );
  const states = (['all', ...STATES] as const).map((state) => ({
    value: state,
    label: `${state === 'all' ? t('All') : stateName(state, t)} (${having(state).length})`,
  }));
  const cas = [
    { value: 'all', label: t('All') },
    ...authorities.map(({ key, subject, notAfter }) => ({
      value: key,
      label: commonName(subject),
      description: notAfter,
    })),
  ];
  return (
    <Paged
      items={sorted}
      label={t('Operands')}
      perPage={50}
      filtering={filtering}
      controls={
        <>
          <Choice label={t('Status')} showLabel value={wanted} options={states} onChange={setWanted} />
          <Choice label={t('CA')} showLabel value={ca} options={cas} onChange={setCa} />
        </>
      }
      searchIn={(operand) => [keyOf(operand), operand.spec.blueprint, ...imagesOf(operand)].join(' ')}
    >
      {(page) => (
        <Table variant="compact" className="fitout-operands" aria-label={t('Operands')}>
          <Thead>
            <Tr>
              {columns.map(({ title, width }, columnIndex) => (
                <Th
                  key={title}
                  width={width}
                  modifier="wrap"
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
  const show = (operands: Operand[]): React.ReactElement =>
    operands.length > 0 ? (
      <OperandTable operands={operands} withNamespace={!namespace} />
    ) : (
      <Empty icon={CubesIcon} title={t('No Operands found')}>
        {t('An Operand is one installation of a Blueprint, in one namespace.')}
      </Empty>
    );
  return (
    <ClusterHost>
      <DocumentTitle>{t('Operands')}</DocumentTitle>
      <ListPageHeader title={t('Operands')}>
        <ListPageCreate groupVersionKind={OPERAND} createAccessReview={{ groupVersionKind: OPERAND, namespace }}>
          {t('Create Operand')}
        </ListPageCreate>
      </ListPageHeader>
      <PageSection className="fitout">
        {!namespace && statusOf(watched.error) === 403 ? (
          <Empty icon={CubesIcon} title={t('Choose a project')}>
            {t('You may not list Operands in all projects. Choose one in the Project menu above.')}
          </Empty>
        ) : (
          <WhenLoaded watched={watched}>{show}</WhenLoaded>
        )}
      </PageSection>
    </ClusterHost>
  );
}
