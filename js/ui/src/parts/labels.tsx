// The words and colours for the core's rules and verdicts.

import { Label } from '@patternfly/react-core';
import * as React from 'react';
import type { ImageRule, Verdict } from '../core/types.ts';
import { useT, type Translate } from '../i18n.ts';

type LabelProps = React.ComponentProps<typeof Label>;

export const isHotFix = (rule: string): boolean => rule === 'override' || rule === 'scoped-override';

/** A status may hold a rule from another release, which is shown as it is written. */
export function ruleName(rule: string, t: Translate): string {
  const names: Record<ImageRule, string> = {
    manifest: t('Manifest'),
    default: t('Catalogue default'),
    override: t('Hot-fix'),
    'scoped-override': t('Hot-fix for a version'),
    pin: t('Pinned by the Operand'),
    lock: t('Lock'),
    mirror: t('Mirror'),
  };
  return (names as Partial<Record<string, string>>)[rule] ?? rule;
}

export function RuleLabel({ rule }: { rule: string }): React.ReactElement {
  const t = useT();
  const colors: Partial<Record<string, LabelProps['color']>> = { default: 'blue', pin: 'purple', mirror: 'teal' };
  return (
    <Label isCompact color={isHotFix(rule) ? 'orange' : colors[rule]}>
      {ruleName(rule, t)}
    </Label>
  );
}

export const VERDICT_STATUS: Record<Verdict, LabelProps['status']> = {
  kept: 'success',
  repaired: 'warning',
  'not-a-ca': 'warning',
  'weak-key': 'warning',
  'not-yet-valid': 'info',
  expiring: 'warning',
  expired: 'danger',
  duplicate: undefined,
  refused: 'danger',
};

export function VerdictLabel({ verdict }: { verdict: Verdict }): React.ReactElement {
  const t = useT();
  const names: Record<Verdict, string> = {
    kept: t('Valid'),
    repaired: t('Repaired'),
    'not-a-ca': t('Not a CA'),
    'weak-key': t('Weak key'),
    'not-yet-valid': t('Not yet valid'),
    expiring: t('Expiring'),
    expired: t('Expired'),
    duplicate: t('Duplicate'),
    refused: t('Refused'),
  };
  return (
    <Label isCompact variant="outline" status={VERDICT_STATUS[verdict]}>
      {names[verdict]}
    </Label>
  );
}
