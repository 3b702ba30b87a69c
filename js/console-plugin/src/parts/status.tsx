// An Operand's status, as the controller wrote it.

import { Icon } from '@patternfly/react-core';
import {
  CheckCircleIcon,
  ExclamationCircleIcon,
  HourglassHalfIcon,
  InProgressIcon,
  OutlinedQuestionCircleIcon,
  TrashIcon,
} from '@patternfly/react-icons';
import * as React from 'react';
import type { Code, StatusCondition } from '@fitout/ui/core/types.ts';
import { useT, type Translate } from '@fitout/ui/i18n.ts';
import { SeverityIcon } from '@fitout/ui/parts/Diagnostics.tsx';
import { Expiry } from '@fitout/ui/parts/names.tsx';
import { OPERAND, type Operand, type PodPolicy } from '../cluster/models.ts';
import { InlineLink } from './links.tsx';

export const STATES = ['ready', 'rolling', 'waiting', 'blocked', 'unseen', 'deleting'] as const;
export type State = (typeof STATES)[number];

/** The controller sets exactly one condition to true. */
export const currentCondition = ({ status }: Operand | PodPolicy): StatusCondition | undefined =>
  status?.conditions?.find(({ status }) => status === 'True');

export function stateOf(operand: Operand | PodPolicy): State {
  const condition = currentCondition(operand);
  if (operand.metadata.deletionTimestamp) return 'deleting';
  if (!condition || condition.observedGeneration !== operand.metadata.generation) return 'unseen';
  if (condition.type === 'Ready') return 'ready';
  if (condition.type === 'Stalled') return 'blocked';
  return ['Waiting', 'Paused'].includes(condition.reason) ? 'waiting' : 'rolling';
}

/** The controller applies nothing to it. One whose rollout failed does take the next change. */
export const isStuck = (operand: Operand): boolean =>
  stateOf(operand) === 'blocked' && currentCondition(operand)?.reason !== 'RolloutFailed';

/** It has yet to take what is saved already. */
export const isBehind = (operand: Operand): boolean => ['waiting', 'unseen'].includes(stateOf(operand));

export function stateName(state: State, t: Translate): string {
  return {
    ready: t('Ready'),
    rolling: t('Rolling out'),
    waiting: t('Waiting'),
    blocked: t('Blocked'),
    unseen: t('Not reconciled yet'),
    deleting: t('Terminating'),
  }[state];
}

const SIGNS = {
  ready: [CheckCircleIcon, 'success'],
  rolling: [InProgressIcon, 'info'],
  waiting: [HourglassHalfIcon, undefined],
  blocked: [ExclamationCircleIcon, 'danger'],
  unseen: [OutlinedQuestionCircleIcon, undefined],
  deleting: [TrashIcon, undefined],
} as const;

export function StateLabel({ state }: { state: State }): React.ReactElement {
  const t = useT();
  const [Sign, status] = SIGNS[state];
  return (
    <span className="fitout-state">
      <Icon status={status} isInline>
        <Sign />
      </Icon>{' '}
      {stateName(state, t)}
    </span>
  );
}

export function OperandLink({ operand: { metadata } }: { operand: Operand }): React.ReactElement {
  return <InlineLink groupVersionKind={OPERAND} name={metadata.name} namespace={metadata.namespace} />;
}

const EXPIRY_CODES: string[] = ['ca-expiring', 'ca-expired'] satisfies Code[];

/** The core judges what "soon" is, and the controller passes its warning on. */
export const hasExpiryWarning = ({ status }: Operand | PodPolicy): boolean =>
  Boolean(status?.bundle?.expired) || (status?.diagnostics ?? []).some(({ code }) => EXPIRY_CODES.includes(code));

export function NextExpiry({ operand }: { operand: Operand | PodPolicy }): React.ReactElement {
  const t = useT();
  const bundle = operand.status?.bundle;
  if (!bundle) return <span className="fitout-subtle">{t('No CA bundle')}</span>;
  return (
    <div className="fitout-next-expiry">
      {hasExpiryWarning(operand) && <SeverityIcon severity="warning" />}
      <div>
        {bundle.nextExpiry && <Expiry time={bundle.nextExpiry} />}
        {bundle.expired > 0 && <div>{t('{{expired}} expired already', { expired: bundle.expired })}</div>}
      </div>
    </div>
  );
}
