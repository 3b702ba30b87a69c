// The cards of the dashboard's Fitout tab. The console lets them share one watch.

import { Card, CardBody, CardHeader, CardTitle, Progress } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { commonName, ImageName, Message } from '@fitout/ui/parts/names.tsx';
import { Paged } from '@fitout/ui/parts/Paged.tsx';
import { configurationPath, keyOf, OPERAND_REFERENCE, statusOf, type Operand } from './cluster/models.ts';
import { useOperands } from './cluster/use-operands.ts';
import { Link, useActiveNamespace } from './console.ts';
import { WhenLoaded } from './parts/access.tsx';
import { ClusterHost } from './parts/ClusterHost.tsx';
import {
  currentCondition,
  hasExpiryWarning,
  NextExpiry,
  OperandLink,
  StateLabel,
  stateOf,
  STATES,
} from './parts/status.tsx';

const ALL_NAMESPACES = '#ALL_NS#';

interface CardProps {
  title: string;
  children: (operands: Operand[]) => React.ReactElement;
}

/** The console's dashboard has no Project menu, and a list page does. */
function ChooseProject(): React.ReactElement {
  const t = useT();
  return (
    <p className="fitout-subtle">
      {t('You may not list Operands in all projects.')}{' '}
      <Link to={`/k8s/all-namespaces/${OPERAND_REFERENCE}`}>{t('Choose a project first, then come back.')}</Link>
    </p>
  );
}

/** A user who may not list every namespace gets their own project, and is told so. */
function OperandsCard({ title, children }: CardProps): React.ReactElement {
  const t = useT();
  const [active] = useActiveNamespace();
  const everywhere = useOperands(undefined);
  const isConfined = statusOf(everywhere.error) === 403;
  const only = isConfined && active !== ALL_NAMESPACES ? active : undefined;
  const watched = useOperands(only);
  return (
    <ClusterHost>
      <Card className="fitout" component="section" aria-label={title}>
        <CardHeader>
          <CardTitle component="h2">{title}</CardTitle>
          {only && (
            <div className="fitout-subtle">
              {t('Only in {{project}}: other projects are hidden from you.', { project: only })}
            </div>
          )}
        </CardHeader>
        <CardBody>
          {isConfined && !only ? <ChooseProject /> : <WhenLoaded watched={watched}>{children}</WhenLoaded>}
        </CardBody>
      </Card>
    </ClusterHost>
  );
}

function Items<T>({
  items,
  label,
  none,
  children,
}: {
  items: T[];
  label: string;
  none: string;
  children: (item: T) => React.ReactNode;
}): React.ReactElement {
  if (items.length === 0) return <p className="fitout-subtle">{none}</p>;
  return (
    <Paged items={items} label={label} perPage={5}>
      {(page) =>
        page.map((item, index) => (
          <div key={index} className="fitout-item">
            {children(item)}
          </div>
        ))
      }
    </Paged>
  );
}

const FIRST_OPERANDS = 3;

function Names({ operands }: { operands: Operand[] }): React.ReactElement {
  const t = useT();
  return (
    <div className="fitout-row">
      {operands.slice(0, FIRST_OPERANDS).map((operand) => (
        <span key={keyOf(operand)}>
          <OperandLink operand={operand} />{' '}
          <span className="fitout-subtle">{t('in {{project}}', { project: operand.metadata.namespace })}</span>
        </span>
      ))}
      {operands.length > FIRST_OPERANDS && (
        <span className="fitout-subtle">{t('{{more}} more', { more: operands.length - FIRST_OPERANDS })}</span>
      )}
    </div>
  );
}

/** The groups, in the order of their keys. */
function groupBy<T>(items: T[], key: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) if (groups.get(key(item))?.push(item) === undefined) groups.set(key(item), [item]);
  return [...groups].sort(([a], [b]) => a.localeCompare(b)).map(([, group]) => group);
}

function Rollout({ operands }: { operands: [Operand, ...Operand[]] }): React.ReactElement {
  const t = useT();
  const groups = STATES.map((state) => ({ state, members: operands.filter((operand) => stateOf(operand) === state) }));
  const [ready, all] = [groups[0]?.members.length ?? 0, operands.length];
  const progress = t('{{ready}} of {{all}} ready', { ready, all });
  return (
    <div className="fitout-stack fitout-stack--tight">
      <Progress
        size="sm"
        title={operands[0].spec.blueprint}
        value={ready}
        max={all}
        label={progress}
        valueText={progress}
      />
      {groups
        .filter(({ state, members }) => state !== 'ready' && members.length > 0)
        .map(({ state, members }) => (
          <div key={state}>
            <StateLabel state={state} /> <span className="fitout-subtle">({members.length})</span>
            {state === 'rolling' && <Names operands={members} />}
          </div>
        ))}
    </div>
  );
}

export function RolloutsCard(): React.ReactElement {
  const t = useT();
  return (
    <OperandsCard title={t('Rollouts')}>
      {(operands) => (
        <Items
          items={groupBy(operands, ({ spec }) => spec.blueprint)}
          label={t('Rollouts')}
          none={t('No Operands found')}
        >
          {(group) => <Rollout operands={group} />}
        </Items>
      )}
    </OperandsCard>
  );
}

export function BlockedCard(): React.ReactElement {
  const t = useT();
  const cause = (operand: Operand): string => currentCondition(operand)?.message ?? '';
  return (
    <OperandsCard title={t('Blocked Operands')}>
      {(operands) => (
        <Items
          items={groupBy(
            operands.filter((operand) => stateOf(operand) === 'blocked'),
            cause,
          )}
          label={t('Blocked Operands')}
          none={t('No Operand is blocked.')}
        >
          {(group) => (
            <>
              <Names operands={group} />
              <div className="fitout-subtle">
                <Message text={cause(group[0])} />
              </div>
            </>
          )}
        </Items>
      )}
    </OperandsCard>
  );
}

export function LapsedCard(): React.ReactElement {
  const t = useT();
  const lapsedIn = (operands: Operand[]) =>
    operands.flatMap((operand) => (operand.status?.lapsedOverrides ?? []).map((lapsed) => ({ ...lapsed, operand })));
  return (
    <OperandsCard title={t('Lapsed overrides')}>
      {(operands) => (
        <Items
          items={groupBy(
            lapsedIn(operands),
            ({ operand, name, image }) => `${operand.spec.blueprint} ${name} ${image}`,
          )}
          label={t('Lapsed overrides')}
          none={t('No override has lapsed.')}
        >
          {(group) => (
            <>
              <strong>{group[0].name}</strong> ·{' '}
              <Link to={configurationPath(group[0].operand.spec.blueprint)}>{t('Edit the configuration')}</Link>
              <div>
                <ImageName image={group[0].image} />
              </div>
              <div className="fitout-subtle">
                <Message text={group[0].reason} />
              </div>
              <Names operands={[...new Set(group.map(({ operand }) => operand))]} />
            </>
          )}
        </Items>
      )}
    </OperandsCard>
  );
}

export function ExpiryCard(): React.ReactElement {
  const t = useT();
  const next = ({ status }: Operand): string =>
    `${status?.bundle?.nextExpiry ?? ''} ${status?.bundle?.nextExpirySubject ?? ''} ${status?.bundle?.expired ?? 0}`;
  const urgency = (operand: Operand): string => `${hasExpiryWarning(operand) ? 0 : 1} ${next(operand)}`;
  return (
    <OperandsCard title={t('Next CAs to expire')}>
      {(operands) => (
        <Items
          items={groupBy(
            operands.filter(({ status }) => status?.bundle),
            urgency,
          )}
          label={t('Next CAs to expire')}
          none={t('No Operand mounts a CA bundle.')}
        >
          {(group) => (
            <>
              <bdi className="fitout-object">
                <strong>{commonName(group[0].status?.bundle?.nextExpirySubject)}</strong>
              </bdi>
              <NextExpiry operand={group[0]} />
              <Names operands={group} />
            </>
          )}
        </Items>
      )}
    </OperandsCard>
  );
}
