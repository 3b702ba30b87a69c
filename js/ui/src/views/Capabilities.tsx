import { Switch, Title } from '@patternfly/react-core';
import { PuzzlePieceIcon } from '@patternfly/react-icons';
import { Table, Tbody, Td, Th, Thead, Tr } from '@patternfly/react-table';
import * as React from 'react';
import { callCore } from '../core/client.ts';
import type { CapabilityState, Excluded, OperandPlan, Request, SwitchEffect } from '../core/types.ts';
import { useAnswer } from '../core/use-answer.ts';
import { useT } from '../i18n.ts';
import { More } from '../parts/More.tsx';
import { Message, ObjectName, SourceLink } from '../parts/names.tsx';
import { Paged } from '../parts/Paged.tsx';
import { Answered, Empty } from '../parts/states.tsx';

interface Props {
  plan: OperandPlan;
  request: Request;
  /** The position of `plan` in the answer to `request`. */
  index?: number;
  /** Without it, the switches only show the state. */
  onSwitch?: (name: string, enabled: boolean) => void;
}

interface Entry {
  capability: CapabilityState;
  effect: SwitchEffect;
}

const FIRST_OBJECTS = 4;

function Effect({ effect: { onlyOn, onlyOff, changed } }: Pick<Entry, 'effect'>): React.ReactElement {
  const t = useT();
  const groups = [
    [t('Adds'), onlyOn],
    [t('Removes'), onlyOff],
    [t('Changes'), changed],
  ] as const;
  const shown = groups.filter(([, ids]) => ids.length > 0);
  if (shown.length === 0) return <span className="fitout-subtle">{t('No object')}</span>;
  return (
    <dl className="fitout-effect">
      {shown.map(([verb, ids]) => (
        <React.Fragment key={verb}>
          <dt className="fitout-subtle">{verb}</dt>
          <dd>
            <More items={ids} first={FIRST_OBJECTS}>
              {(id) => <ObjectName id={id} linked={false} />}
            </More>
          </dd>
        </React.Fragment>
      ))}
    </dl>
  );
}

function Row({ capability, effect, onSwitch }: Entry & Pick<Props, 'onSwitch'>): React.ReactElement {
  const t = useT();
  const { name, enabled, switchable, requires, reason } = capability;
  const notes = [
    reason,
    requires.length > 0 && t('needs {{names}}', { names: requires.join(', ') }),
    !switchable && t('fixed'),
  ];
  return (
    <Tr>
      <Td dataLabel={t('Capability')}>
        <div className="fitout-capability">
          <Switch
            aria-label={name}
            isChecked={enabled}
            isDisabled={!onSwitch || !switchable}
            onChange={(_, checked) => onSwitch?.(name, checked)}
          />
          <div>
            {name}
            <div className="fitout-subtle">
              <Message text={notes.filter(Boolean).join(' · ')} />
            </div>
          </div>
        </div>
      </Td>
      <Td dataLabel={t('When it is on')}>
        <Effect effect={effect} />
      </Td>
    </Tr>
  );
}

function Rows({
  label,
  entries,
  onSwitch,
}: { label: string; entries: Entry[] } & Pick<Props, 'onSwitch'>): React.ReactElement | null {
  const t = useT();
  if (entries.length === 0) return null;
  return (
    <Table variant="compact" gridBreakPoint="" aria-label={label}>
      <Thead>
        <Tr>
          <Th width={40}>{t('Capability')}</Th>
          <Th>{t('When it is on')}</Th>
        </Tr>
      </Thead>
      <Tbody>
        {entries.map((entry) => (
          <Row key={entry.capability.name} {...entry} onSwitch={onSwitch} />
        ))}
      </Tbody>
    </Table>
  );
}

function LeftOut({ excluded }: { excluded: Excluded[] }): React.ReactElement {
  const t = useT();
  return (
    <section className="fitout-section" aria-label={t('Left out now')}>
      <Title headingLevel="h2" size="md">
        {t('Left out now')}
      </Title>
      <Paged items={excluded} label={t('Left out now')} perPage={10} searchIn={({ id, reason }) => `${id} ${reason}`}>
        {(page) =>
          page.map((object, index) => (
            <div key={index} className="fitout-item">
              <ObjectName id={object.id} linked={false} /> <SourceLink at={object} />
              <div className="fitout-subtle">
                <Message text={object.reason} />
              </div>
            </div>
          ))
        }
      </Paged>
    </section>
  );
}

export const Capabilities = React.memo(function Capabilities({ plan, request, index = 0, onSwitch }: Props) {
  const t = useT();
  const answer = useAnswer(React.useCallback(() => callCore('switchEffects', [request, index]), [request, index]));
  const { known } = plan.capabilities;
  const show = (effects: SwitchEffect[]): React.ReactElement => {
    const entries = known.flatMap((capability) =>
      effects.filter(({ name }) => name === capability.name).map((effect) => ({ capability, effect })),
    );
    // It does not depend on the switches, so none moves under the pointer.
    const weight = ({ effect }: Entry): number => [effect.onlyOn, effect.onlyOff, effect.changed].flat().length;
    const decides = (entry: Entry): boolean => weight(entry) > 0;
    const idle = entries.filter((entry) => !decides(entry));
    const others = t('{{count}} capabilities change nothing here', { count: idle.length });
    return (
      <>
        {known.length === 0 && (
          <Empty icon={PuzzlePieceIcon} title={t('No capabilities')}>
            {t('These manifests have no parts that can be switched off.')}
          </Empty>
        )}
        <Rows
          label={t('Capabilities')}
          entries={entries.filter(decides).sort((a, b) => weight(b) - weight(a))}
          onSwitch={onSwitch}
        />
        {plan.excluded.length > 0 && <LeftOut excluded={plan.excluded} />}
        {idle.length > 0 && (
          <details className="fitout-section">
            <summary>{others}</summary>
            <Rows label={others} entries={idle} onSwitch={onSwitch} />
          </details>
        )}
      </>
    );
  };
  return (
    <div aria-busy={answer.stale}>
      <Answered answer={answer}>{show}</Answered>
    </div>
  );
});
