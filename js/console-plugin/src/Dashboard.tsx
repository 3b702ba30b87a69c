// The cards of the dashboard's Fitout tab. The console lets them share one watch.

import { Card, CardBody, CardHeader, CardTitle, Progress } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { SeverityIcon } from '@fitout/ui/parts/Diagnostics.tsx';
import { More } from '@fitout/ui/parts/More.tsx';
import { commonName, Expiry, ImageName, Message } from '@fitout/ui/parts/names.tsx';
import { Paged } from '@fitout/ui/parts/Paged.tsx';
import { nextAuthorities } from './cluster/authorities.ts';
import { operandsPath, statusOf, type Operand } from './cluster/models.ts';
import { useOperands } from './cluster/use-operands.ts';
import { Link, useActiveNamespace } from './console.ts';
import { WhenLoaded } from './parts/access.tsx';
import { ClusterHost } from './parts/ClusterHost.tsx';
import { ConfigurationLink } from './parts/links.tsx';
import { currentCondition, hasExpiryWarning, OperandLink, StateLabel, stateOf, STATES } from './parts/status.tsx';

const ALL_NAMESPACES = '#ALL_NS#';

interface CardProps {
  title: string;
  /** With the one project that the user sees, if not all. */
  children: (operands: Operand[], only?: string) => React.ReactElement;
}

/** The console's dashboard has no Project menu, and a list page does. */
function ChooseProject(): React.ReactElement {
  const t = useT();
  return (
    <p className="fitout-subtle">
      {t('You may not list Operands in all projects.')}{' '}
      <Link to={operandsPath()}>{t('Choose a project first, then come back.')}</Link>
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
          {isConfined && !only ? (
            <ChooseProject />
          ) : (
            <WhenLoaded watched={watched}>{(operands) => children(operands, only)}</WhenLoaded>
          )}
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
      <More items={operands} first={FIRST_OPERANDS}>
        {(operand) => (
          <>
            <OperandLink operand={operand} />{' '}
            <span className="fitout-subtle">{t('in {{project}}', { project: operand.metadata.namespace })}</span>
          </>
        )}
      </More>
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
              <div className="fitout-row">
                <strong>{group[0].name}</strong>
                <ConfigurationLink blueprint={group[0].operand.spec.blueprint}>
                  {t('Edit the configuration')}
                </ConfigurationLink>
              </div>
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

function Expired({ operands }: { operands: Operand[] }): React.ReactElement | null {
  const t = useT();
  const concerned = operands.filter(({ status }) => status?.bundle?.expired);
  if (concerned.length === 0) return null;
  return (
    <div className="fitout-item">
      <SeverityIcon severity="warning" /> <strong>{t('With a CA that has expired')}</strong>
      <Names operands={concerned} />
    </div>
  );
}

export function ExpiryCard(): React.ReactElement {
  const t = useT();
  return (
    <OperandsCard title={t('Next CAs to expire')}>
      {(operands, only) => (
        <>
          <Expired operands={operands} />
          <Items
            items={nextAuthorities(operands)}
            label={t('Next CAs to expire')}
            none={t('No Operand mounts a valid CA.')}
          >
            {({ key, subject, notAfter, operands: trusting }) => (
              <>
                {trusting.every(hasExpiryWarning) &&
                  trusting.some(({ status }) => status?.bundle?.nextExpiry === notAfter) && (
                    <SeverityIcon severity="warning" />
                  )}{' '}
                <Link className="fitout-object" to={`${operandsPath(only)}?ca=${encodeURIComponent(key)}`}>
                  <bdi>{commonName(subject)}</bdi>
                </Link>
                <div>
                  <Expiry time={notAfter} />
                </div>
                <Names operands={trusting} />
              </>
            )}
          </Items>
        </>
      )}
    </OperandsCard>
  );
}
