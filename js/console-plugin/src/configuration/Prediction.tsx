import { Alert } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '../../../ui/src/i18n.ts';
import { Impact } from '../../../ui/src/views/Impact.tsx';
import { Empty } from '../../../ui/src/parts/states.tsx';
import { Hidden } from '../parts/access.tsx';
import { stateOf } from '../parts/status.tsx';
import type { Outcome } from './predict.ts';
import type { Snapshot } from './snapshot.ts';

const ALL_OPERANDS = ['fitout.dev/Operand//*'];

/** What an edit would restart, with whatever limits that answer. */
export function Prediction({
  snapshot: { operands, seesOperands },
  outcome: { hidden, diff },
}: {
  snapshot: Snapshot;
  outcome: Outcome;
}): React.ReactElement {
  const t = useT();
  if (!seesOperands)
    return <Hidden ids={ALL_OPERANDS}>{t('There is no telling what would restart, as you may not read:')}</Hidden>;
  if (operands.length === 0) return <Empty status="success" title={t('No Operand uses this configuration yet')} />;
  const behind = operands.filter((operand) => ['waiting', 'unseen'].includes(stateOf(operand))).length;
  return (
    <>
      {hidden.length > 0 && (
        <Hidden ids={hidden}>{t('There is no prediction for the Operands that depend on:')}</Hidden>
      )}
      {behind > 0 && (
        <Alert
          className="fitout-bar"
          variant="info"
          isInline
          component="h2"
          title={t('{{count}} Operands have yet to take an earlier change', { count: behind })}
        >
          {t('What that change restarts is not counted here.')}
        </Alert>
      )}
      <Impact diff={diff} />
    </>
  );
}
