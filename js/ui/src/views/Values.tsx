// What a Blueprint's expressions came to, and what they decided.

import { Label } from '@patternfly/react-core';
import * as React from 'react';
import type { OperandPlan } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { Message, ObjectName, SourceLink } from '../parts/names.tsx';
import { Part } from '../parts/Part.tsx';
import { Empty } from '../parts/states.tsx';

export const hasValues = ({ values = [], components = [], settings }: OperandPlan): boolean =>
  values.length + components.length + settings.length > 0;

export function Values({ plan }: { plan: OperandPlan }): React.ReactElement {
  const t = useT();
  if (!hasValues(plan)) return <Empty title={t('This Blueprint has no values or conditions')} />;
  return (
    <>
      <Part title={t('Values')} items={plan.values ?? []} searchIn={({ name }) => name}>
        {(value) => (
          <>
            <div className="fitout-row">
              <strong>{value.name}</strong>
              <span className="fitout-code">{value.value ?? t('withheld, as it may be secret')}</span>
              <span className="fitout-row__end">
                <SourceLink at={value} />
              </span>
            </div>
            <div className="fitout-subtle">
              <span className="fitout-code">{value.expression}</span>
            </div>
          </>
        )}
      </Part>
      <Part title={t('Conditions')} items={plan.components ?? []} searchIn={({ name }) => name}>
        {(component) => (
          <>
            <div className="fitout-row">
              <Label isCompact color={component.selected ? 'green' : undefined}>
                {component.selected ? t('Included') : t('Left out')}
              </Label>
              <strong>{component.name}</strong>
              <span className="fitout-row__end">
                <SourceLink at={component} />
              </span>
            </div>
            <div className="fitout-subtle">
              <Message text={component.reason} />
            </div>
          </>
        )}
      </Part>
      <Part title={t('Settings')} items={plan.settings} searchIn={({ key }) => key}>
        {(setting) => (
          <div className="fitout-row">
            <ObjectName id={setting.object} /> <span className="fitout-code">{setting.key}</span>
            <span className="fitout-subtle">{t('from')}</span> <ObjectName id={setting.source} withNamespace />
          </div>
        )}
      </Part>
    </>
  );
}
