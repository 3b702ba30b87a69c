import { Switch, Title } from '@patternfly/react-core';
import { PuzzlePieceIcon } from '@patternfly/react-icons';
import { Table, Tbody, Td, Th, Thead, Tr } from '@patternfly/react-table';
import * as React from 'react';
import type { Capabilities as Selection, CapabilityState, Excluded } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { Message, ObjectName, SourceLink } from '../parts/names.tsx';
import { Paged } from '../parts/Paged.tsx';
import { Empty } from '../parts/states.tsx';

interface Props {
  capabilities: Selection;
  excluded: Excluded[];
  /** Without it, the switches only show the state. */
  onSwitch?: (name: string, enabled: boolean) => void;
}

const FIRST_OBJECTS = 4;

function Objects({ ids }: { ids: string[] }): React.ReactElement {
  const t = useT();
  const list = (some: string[]): React.ReactElement[] =>
    some.map((id, index) => (
      <div key={index}>
        <ObjectName id={id} linked={false} />
      </div>
    ));
  return (
    <>
      {list(ids.slice(0, FIRST_OBJECTS))}
      {ids.length > FIRST_OBJECTS && (
        <details>
          <summary className="fitout-subtle">{t('{{more}} more', { more: ids.length - FIRST_OBJECTS })}</summary>
          {list(ids.slice(FIRST_OBJECTS))}
        </details>
      )}
    </>
  );
}

function Row({ capability, onSwitch }: { capability: CapabilityState } & Pick<Props, 'onSwitch'>): React.ReactElement {
  const t = useT();
  const { name, enabled, switchable, requires, reason, objects } = capability;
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
      <Td dataLabel={t('Left out when it is off')}>
        {objects.length > 0 ? <Objects ids={objects} /> : <span className="fitout-subtle">{t('No object')}</span>}
      </Td>
    </Tr>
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

export const Capabilities = React.memo(function Capabilities({ capabilities: { known }, excluded, onSwitch }: Props) {
  const t = useT();
  // Those that decide something here come first. The order does not depend on the switches, so none moves under the pointer.
  const weight = ({ objects, switchable }: CapabilityState): number => Number(objects.length > 0) + Number(switchable);
  const sorted = known.toSorted((a, b) => weight(b) - weight(a));
  return (
    <>
      {known.length === 0 ? (
        <Empty icon={PuzzlePieceIcon} title={t('No capabilities')}>
          {t('This Blueprint has no parts that can be switched off.')}
        </Empty>
      ) : (
        <Table variant="compact" gridBreakPoint="" aria-label={t('Capabilities')}>
          <Thead>
            <Tr>
              <Th width={45}>{t('Capability')}</Th>
              <Th>{t('Left out when it is off')}</Th>
            </Tr>
          </Thead>
          <Tbody>
            {sorted.map((capability) => (
              <Row key={capability.name} capability={capability} onSwitch={onSwitch} />
            ))}
          </Tbody>
        </Table>
      )}
      {excluded.length > 0 && <LeftOut excluded={excluded} />}
    </>
  );
});
