// The editor for a configuration's keys, beside what the edits would restart.

import { Button, Tab, Tabs, TabTitleText, Title } from '@patternfly/react-core';
import { PencilAltIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { Editor } from '@fitout/ui/editor/Editor.tsx';
import { HostContext, type Host } from '@fitout/ui/host.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { ProblemPane } from '@fitout/ui/parts/Diagnostics.tsx';
import { Answered, Empty } from '@fitout/ui/parts/states.tsx';
import { predict, type Outcome } from './predict.ts';
import { Prediction } from './Prediction.tsx';
import type { Data, Snapshot } from './snapshot.ts';

/** The usual keys, each with what an empty editor suggests. */
const SAMPLES: Data = {
  'image-overrides':
    'starter:\n  - version: "2.25"\n    image: quay.io/example/starter:2.25.4\n    reason: CVE-2026-1234',
  featureFlags: 'enableNetworkPolicy:\n  enabled: true',
  'image-mirrors': 'quay.io/example: mirror.example.com/example',
  policy: 'allowedRegistries: [quay.io]\nrollout:\n  maxConcurrent: 10\n  paused: false',
  proxy: 'httpsProxy: http://proxy.example.com:3128',
};

/** A PodPolicy has no catalogue and no feature flags. */
const POLICY_SAMPLES: Data = {
  ...Object.fromEntries(Object.entries(SAMPLES).filter(([key]) => key !== 'featureFlags')),
  'image-overrides': 'quay.io/example/api:1.4.0: quay.io/example/api:1.4.1',
};

interface Props {
  snapshot: Snapshot;
  /** The keys whose text differs from what is stored. */
  edits: Data;
  /** Without it, the text is read-only. */
  onEdit?: (key: string, text: string) => void;
  onReview: () => void;
  onDiscard: () => void;
}

function Forecast({ snapshot, outcome }: { snapshot: Snapshot; outcome: Outcome }): React.ReactElement {
  const t = useT();
  if (outcome.isBroken) {
    return (
      <Empty status="danger" title={t('The configuration has an error')}>
        {t('While it has one, no change rolls out, and what runs stays as it is.')}
      </Empty>
    );
  }
  if (Object.keys(outcome.edits).length === 0)
    return (
      <Empty icon={PencilAltIcon} title={t('No edits yet')}>
        {t('As you type, this shows which workloads would restart.')}
      </Empty>
    );
  return <Prediction snapshot={snapshot} outcome={outcome} />;
}

export function Draft({ snapshot, edits, onEdit, onReview, onDiscard }: Props): React.ReactElement {
  const t = useT();
  const [{ key, reveal }, show] = React.useState<{ key: string; reveal?: { line?: number } }>({
    key: 'image-overrides',
  });
  const answer = useAnswer(React.useCallback(() => predict(snapshot, edits), [snapshot, edits]));
  const { diagnostics, introduced = [], isBroken = true } = answer.value ?? {};
  const marks = React.useMemo(() => diagnostics?.filter(({ file }) => file === key), [diagnostics, key]);
  const outer = React.useContext(HostContext);
  const texts: Data = { ...snapshot.stored?.data, ...edits };
  const samples = snapshot.isForPolicy ? POLICY_SAMPLES : SAMPLES;
  const keys = Object.keys({ ...samples, ...texts });
  const host: Host = {
    ...outer,
    opener: (at) => (keys.includes(at.file ?? '') ? () => show({ key: at.file ?? key, reveal: at }) : undefined),
  };
  const isEdited = Object.keys(edits).length > 0;
  return (
    <HostContext.Provider value={host}>
      <div className="fitout-playground fitout-configuration">
        <div className="fitout-panes">
          <section className="fitout-pane" aria-label={t('Configuration')}>
            <Tabs
              activeKey={key}
              onSelect={(_, next) => show({ key: String(next) })}
              aria-label={t('Keys')}
              className="fitout-tabs"
            >
              {keys.map((name) => (
                <Tab
                  key={name}
                  eventKey={name}
                  tabContentId="fitout-key"
                  title={<TabTitleText>{Object.hasOwn(edits, name) ? `${name} *` : name}</TabTitleText>}
                />
              ))}
            </Tabs>
            <div id="fitout-key" className="fitout-fill" role="tabpanel" aria-label={key}>
              <Editor
                key={key}
                label={t('Text of {{path}}', { path: key })}
                text={texts[key] ?? ''}
                placeholder={samples[key] && `# ${t('Empty. For example:')}\n${samples[key]}`}
                marks={marks}
                reveal={reveal}
                onChange={onEdit && ((text) => onEdit(key, text))}
              />
            </div>
            {diagnostics && <ProblemPane diagnostics={[...diagnostics, ...introduced]} stale={answer.stale} />}
          </section>
          <section className="fitout-pane" aria-label={t('What would restart')} aria-busy={answer.stale}>
            <Title headingLevel="h2" size="md" className="fitout-heading">
              {t('What would restart')}
            </Title>
            <div className="fitout-result" tabIndex={0} role="group" aria-label={t('Prediction')}>
              <Answered answer={answer}>{(outcome) => <Forecast snapshot={snapshot} outcome={outcome} />}</Answered>
            </div>
          </section>
        </div>
        <div className="fitout-row">
          <Button isDisabled={!isEdited || isBroken} onClick={onReview}>
            {t('Review and save')}
          </Button>
          <Button variant="secondary" onClick={onDiscard}>
            {isEdited ? t('Discard edits') : t('Reload')}
          </Button>
        </div>
      </div>
    </HostContext.Provider>
  );
}
