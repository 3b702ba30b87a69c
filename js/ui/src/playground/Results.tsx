import { Alert, AlertActionLink, Badge, Button, Tab, Tabs, TabTitleText } from '@patternfly/react-core';
import * as React from 'react';
import { LatestRequest } from '../core/latest.ts';
import type { OperandPlan, Preview, Request } from '../core/types.ts';
import { useT, type Translate } from '../i18n.ts';
import { Choice } from '../parts/Choice.tsx';
import { Empty } from '../parts/states.tsx';
import { Capabilities } from '../views/Capabilities.tsx';
import { Certificates } from '../views/Certificates.tsx';
import { Copies } from '../views/Copies.tsx';
import { Images, type Settle } from '../views/Images.tsx';
import { Comparison } from '../views/Impact.tsx';
import { Manifests } from '../views/Manifests.tsx';
import { Upgrade } from '../views/Upgrade.tsx';
import { hasValues, Values } from '../views/Values.tsx';
import { Workloads } from '../views/Workloads.tsx';
import type { Actions } from './use-session.ts';
import { withPick, withSettings, withSwitch } from './workspace.ts';

type View =
  'images' | 'copies' | 'manifests' | 'capabilities' | 'values' | 'workloads' | 'certificates' | 'impact' | 'upgrade';

interface Props {
  /** With the request that it answers. */
  result: Preview & { request: Request };
  /** Absent until the files have given a result. */
  baseline: Request | undefined;
  /** There are edits since the baseline. */
  differs: boolean;
  actions: Actions;
}

const keyOf = ({ namespace, name }: OperandPlan): string => (namespace ? `${namespace}/${name}` : name);

function Blocked(): React.ReactElement {
  const t = useT();
  return (
    <Empty status="danger" title={t('Blocked by an error')}>
      {t(
        'Fitout gives no result until the errors under the editor are fixed. In a cluster, what runs would stay as it is.',
      )}
    </Empty>
  );
}

function Switches({
  operand,
  result: { request, plan },
  actions,
}: Props & { operand?: OperandPlan }): React.ReactElement {
  const t = useT();
  const { enable = [], disable = [] } = request.options ?? {};
  const tried = [
    ...enable.map((name) => t('{{name}} on', { name })),
    ...disable.map((name) => t('{{name}} off', { name })),
  ];
  const reset = (): void => actions.edit((old) => withSettings(old, { enable: [], disable: [] }));
  const onSwitch = React.useCallback(
    (name: string, enabled: boolean) => actions.edit((old) => withSwitch(old, name, enabled)),
    [actions],
  );
  return (
    <>
      {operand && (!operand.blocked || operand.capabilities.known.length > 0) ? (
        <Capabilities plan={operand} request={request} index={plan.operands.indexOf(operand)} onSwitch={onSwitch} />
      ) : (
        <Blocked />
      )}
      {tried.length > 0 && (
        <Alert
          className="fitout-sticky"
          variant="info"
          isInline
          component="h2"
          title={t('What if: {{changes}}', { changes: tried.join(', ') })}
          actionLinks={<AlertActionLink onClick={reset}>{t('Reset the switches')}</AlertActionLink>}
        />
      )}
    </>
  );
}

function Edits({ result, baseline, actions }: Props): React.ReactElement {
  const t = useT();
  // The comparison plans both sides itself, so it need not wait for the result.
  const latest = React.useContext(LatestRequest);
  if (!baseline) return <Blocked />;
  return (
    <>
      <p className="fitout-bar fitout-subtle">
        {t(
          'What the edits so far would do to a cluster that runs the baseline: at first, the files as they first gave a result.',
        )}{' '}
        <Button variant="link" isInline onClick={actions.setBaseline}>
          {t('Make this the baseline')}
        </Button>
      </p>
      <Comparison before={baseline} after={latest ?? result.request} />
    </>
  );
}

type ViewProps = Props & { view: View; operand?: OperandPlan };

function OperandView({ view, operand, result, actions: { edit } }: ViewProps): React.ReactElement {
  const settle = React.useCallback<Settle>(
    ({ selector }, isImage) => edit((old) => withPick(old, isImage ? 'imagePath' : 'ignoreImage', selector, true)),
    [edit],
  );
  if (!operand) return <Blocked />;
  // The verdicts say why a bundle blocks, so they are shown even then.
  if (view === 'certificates' && (!operand.blocked || operand.certificates.length > 0)) {
    return <Certificates certificates={operand.certificates} bundle={operand.bundle} />;
  }
  // A suspect may be what blocks, and is settled here.
  if (operand.blocked && (view !== 'images' || operand.suspects.length === 0)) return <Blocked />;
  if (view === 'images')
    return <Images images={operand.images} prefixes={operand.prefixes} suspects={operand.suspects} onSettle={settle} />;
  if (view === 'workloads' && operand.policy) return <Workloads policy={operand.policy} />;
  return view === 'upgrade' ? (
    <Upgrade request={result.request} version={operand.version} />
  ) : (
    <Values plan={operand} />
  );
}

function Body(props: ViewProps): React.ReactElement {
  const { view, result } = props;
  const { request, plan, yaml, masked } = result;
  const latest = React.useContext(LatestRequest) ?? request;
  if (view === 'capabilities') return <Switches {...props} />;
  if (view === 'impact') return <Edits {...props} />;
  if (view === 'copies') return <Copies request={latest} />;
  if (view === 'manifests') return plan.ok ? <Manifests request={request} yaml={yaml} masked={masked} /> : <Blocked />;
  return <OperandView {...props} />;
}

const PER_OPERAND: View[] = ['images', 'capabilities', 'values', 'workloads', 'certificates'];

type ViewTab = [view: View, title: string, applies: boolean, count?: number];

function tabsFor(operand: OperandPlan | undefined, operands: OperandPlan[], t: Translate): ViewTab[] {
  const counts = operand?.blocked === false ? operand : undefined;
  const isPolicy = operand?.kind === 'PodPolicy';
  return [
    ['images', t('Images'), true, counts?.images.length],
    ['workloads', t('Workloads'), isPolicy, counts?.policy?.workloads.length],
    ['copies', t('Copy list'), !isPolicy && Boolean(operand?.images.some(({ mirrored }) => mirrored))],
    ['manifests', t('Manifests'), !isPolicy],
    ['capabilities', t('Capabilities'), !isPolicy],
    ['values', t('Values'), operands.some(hasValues)],
    ['certificates', t('Certificates'), true, counts?.bundle?.count],
    ['impact', t('Impact'), true],
    ['upgrade', t('Upgrade'), !isPolicy],
  ];
}

export const Results = React.memo(function Results(props: Props) {
  const t = useT();
  const [view, setView] = React.useState<View>('images');
  const [hasSeenImpact, setSeenImpact] = React.useState(false);
  const [chosen, choose] = React.useState<string>();
  const { operands } = props.result.plan;
  const operand = operands.find((other) => keyOf(other) === chosen) ?? operands[0];
  // The open tab stays while an error hides what it is about.
  const tabs = tabsFor(operand, operands, t).filter(([key, , applies]) => applies || key === view);
  const open = (next: View): void => {
    setView(next);
    if (next === 'impact') setSeenImpact(true);
  };
  return (
    <>
      <Tabs activeKey={view} onSelect={(_, key) => open(key as View)} aria-label={t('Results')} className="fitout-tabs">
        {tabs.map(([key, title, , count]) => (
          <Tab
            key={key}
            eventKey={key}
            tabContentId="fitout-result"
            title={
              <TabTitleText>
                {title} {count ? <Badge isRead>{count}</Badge> : null}
              </TabTitleText>
            }
          />
        ))}
      </Tabs>
      <div
        id="fitout-result"
        className="fitout-result"
        role="tabpanel"
        tabIndex={0}
        aria-label={tabs.find(([key]) => key === view)?.[1]}
      >
        {operands.length > 1 && PER_OPERAND.includes(view) && (
          <div className="fitout-bar">
            <Choice
              label={t('Operand')}
              showLabel
              value={operand && keyOf(operand)}
              options={operands.map((other) => ({
                value: keyOf(other),
                label: keyOf(other),
                description: other.blocked ? t('Blocked') : undefined,
              }))}
              onChange={choose}
            />
          </div>
        )}
        <Body {...props} view={view} operand={operand} />
      </div>
      {props.differs && !hasSeenImpact && (
        <div className="fitout-hint">
          <Button variant="link" isInline onClick={() => open('impact')}>
            {t('See what your edits would restart')}
          </Button>
        </div>
      )}
    </>
  );
});
