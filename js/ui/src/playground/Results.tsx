import { Alert, AlertActionLink, Badge, Button, Tab, Tabs, TabTitleText } from '@patternfly/react-core';
import * as React from 'react';
import type { OperandPlan, Preview, Request } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { Choice } from '../parts/Choice.tsx';
import { Empty } from '../parts/states.tsx';
import { Capabilities } from '../views/Capabilities.tsx';
import { Certificates } from '../views/Certificates.tsx';
import { Images } from '../views/Images.tsx';
import { Comparison } from '../views/Impact.tsx';
import { Manifests } from '../views/Manifests.tsx';
import { Upgrade } from '../views/Upgrade.tsx';
import type { Actions } from './use-session.ts';
import { withSwitch } from './workspace.ts';

type View = 'images' | 'manifests' | 'capabilities' | 'certificates' | 'impact' | 'upgrade';

interface Props {
  /** With the request that it answers. */
  result: Preview & { request: Request };
  baseline: Request;
  actions: Actions;
}

/** What is typed now, which may be ahead of `result`. A context, so that a key redraws only the view that needs it. */
export const LatestRequest = React.createContext<Request | undefined>(undefined);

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
  request,
  actions,
}: {
  operand?: OperandPlan;
  request: Request;
  actions: Actions;
}): React.ReactElement {
  const t = useT();
  const { enable = [], disable = [] } = request.options ?? {};
  const tried = [
    ...enable.map((name) => t('{{name}} on', { name })),
    ...disable.map((name) => t('{{name}} off', { name })),
  ];
  const reset = (): void => actions.edit((old) => ({ ...old, options: { ...old.options, enable: [], disable: [] } }));
  const onSwitch = React.useCallback(
    (name: string, enabled: boolean) => actions.edit((old) => withSwitch(old, name, enabled)),
    [actions],
  );
  return (
    <>
      {operand && (!operand.blocked || operand.capabilities.known.length > 0) ? (
        <Capabilities capabilities={operand.capabilities} excluded={operand.excluded} onSwitch={onSwitch} />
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
  return (
    <>
      <p className="fitout-bar fitout-subtle">
        {t(
          'What the edits so far would do to a cluster that runs the baseline: at first, the files as they were opened.',
        )}{' '}
        <Button variant="link" isInline onClick={actions.setBaseline}>
          {t('Make this the baseline')}
        </Button>
      </p>
      <Comparison before={baseline} after={latest ?? result.request} />
    </>
  );
}

function Body({ view, operand, ...props }: Props & { view: View; operand?: OperandPlan }): React.ReactElement {
  const { request, plan, yaml } = props.result;
  if (view === 'capabilities') return <Switches operand={operand} request={request} actions={props.actions} />;
  if (view === 'impact') return <Edits {...props} />;
  if (view === 'manifests') return plan.ok ? <Manifests request={request} yaml={yaml} /> : <Blocked />;
  // The verdicts say why a bundle blocks, so they are shown even then.
  if (view === 'certificates' && operand && (!operand.blocked || operand.certificates.length > 0)) {
    return <Certificates certificates={operand.certificates} bundle={operand.bundle} />;
  }
  if (!operand || operand.blocked) return <Blocked />;
  return view === 'upgrade' ? (
    <Upgrade request={request} version={operand.version} />
  ) : (
    <Images images={operand.images} suspects={operand.suspects} />
  );
}

export const Results = React.memo(function Results(props: Props) {
  const t = useT();
  const [view, setView] = React.useState<View>('images');
  const [chosen, choose] = React.useState<string>();
  const { operands } = props.result.plan;
  const operand = operands.find((other) => keyOf(other) === chosen) ?? operands[0];
  const counts = operand?.blocked === false ? operand : undefined;
  const tabs: [View, string, number?][] = [
    ['images', t('Images'), counts?.images.length],
    ['manifests', t('Manifests')],
    ['capabilities', t('Capabilities')],
    ['certificates', t('Certificates'), counts?.bundle?.count],
    ['impact', t('Impact')],
    ['upgrade', t('Upgrade')],
  ];
  const isPerOperand = operands.length > 1 && ['images', 'capabilities', 'certificates'].includes(view);
  return (
    <>
      <Tabs
        activeKey={view}
        onSelect={(_, key) => setView(key as View)}
        aria-label={t('Results')}
        className="fitout-tabs"
      >
        {tabs.map(([key, title, count]) => (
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
        {isPerOperand && (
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
    </>
  );
});
