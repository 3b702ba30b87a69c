import { Alert } from '@patternfly/react-core';
import * as React from 'react';
import { useT, type Translate } from '@fitout/ui/i18n.ts';
import { Diagnostics, type Problem } from '@fitout/ui/parts/Diagnostics.tsx';
import { Empty } from '@fitout/ui/parts/states.tsx';
import { Changes, Headline, Unpredicted } from '@fitout/ui/views/Impact.tsx';
import { keyOf, type Operand } from '../cluster/models.ts';
import { Hidden } from '../parts/access.tsx';
import { isBehind, isStuck } from '../parts/status.tsx';
import { eachOnce, type Outcome } from './predict.ts';
import type { Snapshot } from './snapshot.ts';

const ALL_OPERANDS = ['fitout.dev/Operand//*'];

interface Props {
  snapshot: Snapshot;
  outcome: Outcome;
}

/** The diff compares two configurations. A pause, or a change that still waits, sets what runs apart from both. */
function warningFor(
  { isPaused, wasPaused, repaired, diff }: Outcome,
  behind: number,
  t: Translate,
): string | undefined {
  const count = diff?.restarts.length ?? 0;
  if (isPaused && count > 0) return t('Held by the pause: {{count}} workloads restart when it ends', { count });
  if (isPaused) return t('Held by the pause: no change rolls out until it ends');
  if (wasPaused && count > 0)
    return t('Saving ends the pause: {{count}} workloads restart, and what it held rolls out', { count });
  if (wasPaused) return t('Saving ends the pause, and what it held rolls out');
  if (repaired.length > 0 && count === 0) return t('No restart is known');
  return behind > 0 && count === 0 ? t('This edit restarts nothing, but an earlier change may') : undefined;
}

const reasonsOf = (operand: Operand): Problem[] =>
  (operand.status?.diagnostics ?? []).map((fault) => ({ ...fault, operand: keyOf(operand) }));

function Forecast({ snapshot: { operands, isForPolicy }, outcome }: Props): React.ReactElement {
  const t = useT();
  const { hidden, introduced, repaired, diff } = outcome;
  const behind = operands.filter(isBehind).length;
  const stuck = operands.filter((operand) => isStuck(operand) && !repaired.includes(keyOf(operand)));
  const blocked = [...stuck.map(keyOf), ...(diff?.blocked ?? [])];
  const ok = diff?.ok === true && blocked.length === 0;
  const listed = new Set(introduced.map(({ message }) => message));
  const faults = (diff?.diagnostics ?? []).filter(({ message }) => !listed.has(message));
  return (
    <>
      {hidden.length > 0 && (
        <Hidden ids={hidden}>{t('There is no prediction for the Operands that depend on:')}</Hidden>
      )}
      <div className="fitout-stack fitout-stack--tight" role="status">
        {diff && <Headline diff={{ ...diff, ok, blocked }} warning={warningFor(outcome, behind, t)} />}
        {repaired.length > 0 && (
          <Alert
            variant="info"
            isInline
            component="h3"
            title={t('This edit unblocks {{count}} Operands', { count: repaired.length })}
          >
            {t(
              'They are compared with the images, CA bundle and objects in their status. A change to anything else, such as the proxy, may restart more.',
            )}
          </Alert>
        )}
        {behind > 0 && (
          <Alert
            variant="warning"
            isInline
            component="h3"
            title={t('{{count}} Operands have yet to take an earlier change', { count: behind })}
          >
            {t('What that change restarts is not counted here.')}
          </Alert>
        )}
        {!ok && (
          <Unpredicted
            count={isForPolicy ? 0 : blocked.length}
            problems={eachOnce([...faults, ...stuck.flatMap(reasonsOf)])}
          />
        )}
      </div>
      {diff && <Changes diff={diff} />}
    </>
  );
}

function Restarts(props: Props): React.ReactElement {
  const t = useT();
  const { operands, seesOperands, isForPolicy } = props.snapshot;
  if (!seesOperands)
    return <Hidden ids={ALL_OPERANDS}>{t('There is no telling what would restart, as you may not read:')}</Hidden>;
  if (operands.length === 0 && !isForPolicy)
    return <Empty status="success" title={t('No Operand uses this configuration yet')} />;
  return <Forecast {...props} />;
}

/** What an edit would block and restart, with whatever limits that answer. */
export const Prediction = React.memo(function Prediction({ snapshot, outcome }: Props) {
  const t = useT();
  return (
    <>
      {outcome.introduced.length > 0 && (
        <Alert
          className="fitout-bar"
          variant="danger"
          isInline
          component="h3"
          title={
            snapshot.isForPolicy
              ? t('This edit blocks the PodPolicy: it would take no more changes')
              : t('This edit blocks Operands: they would keep what they run, and take no more changes')
          }
        >
          <Diagnostics problems={outcome.introduced} />
        </Alert>
      )}
      <Restarts snapshot={snapshot} outcome={outcome} />
    </>
  );
});
