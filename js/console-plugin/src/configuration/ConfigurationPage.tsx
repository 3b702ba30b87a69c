import { Alert, AlertActionCloseButton, AlertActionLink, PageSection } from '@patternfly/react-core';
import { CubesIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { Choice } from '@fitout/ui/parts/Choice.tsx';
import { ObjectName } from '@fitout/ui/parts/names.tsx';
import { Empty, Loading } from '@fitout/ui/parts/states.tsx';
import { useEditGuard, type Guard } from '@fitout/ui/parts/use-edit-guard.tsx';
import { listAll, useCluster, type Cluster } from '../cluster/inputs.ts';
import { BlueprintModel } from '../cluster/models.ts';
import { DocumentTitle, Link, ListPageHeader, useSearchParams } from '../console.ts';
import { Hidden, Refused } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import { holdsText, rebase, type Carried } from './carried.ts';
import { Draft } from './Draft.tsx';
import { mayWrite } from './save.ts';
import { SaveDialog } from './SaveDialog.tsx';
import { takeSnapshot, type Snapshot } from './snapshot.ts';

function Subject({ snapshot: { target, stored, blueprints, operands } }: { snapshot: Snapshot }): React.ReactElement {
  const t = useT();
  const facts = [
    operands.length > 0 && t('used by {{count}} Operands', { count: operands.length }),
    blueprints.length > 1 && t('shared by {{names}}', { names: blueprints.join(', ') }),
    !stored && t('it does not exist yet, and saving creates it'),
  ];
  return (
    <>
      <ObjectName id={target.id} withNamespace linked={stored !== undefined} />
      <span className="fitout-subtle">{facts.flatMap((fact) => (fact ? `· ${fact} ` : []))}</span>
    </>
  );
}

interface FormProps {
  snapshot: Snapshot;
  writable: boolean;
  carried: Carried;
  retake: () => ReturnType<typeof takeSnapshot>;
  reload: (carried: Carried) => void;
  setEdited: (isEdited: boolean) => void;
  guard: Guard;
}

/** Tells the page's guard, for as long as the component has text that is not saved. */
function useUnsaved(hasText: boolean, setEdited: FormProps['setEdited']): void {
  React.useEffect(() => {
    if (!hasText) return undefined;
    setEdited(true);
    return () => setEdited(false);
  }, [hasText, setEdited]);
}

function Form({ snapshot, writable, carried, retake, reload, setEdited, guard }: FormProps): React.ReactElement {
  const t = useT();
  const base = snapshot.stored?.data;
  const [rebased] = React.useState(() => rebase(carried, base));
  const [edits, setEdits] = React.useState(rebased.edits);
  const [clashes, setClashes] = React.useState(rebased.clashes);
  const [isReviewing, setReviewing] = React.useState(false);
  const [showSaved, setShowSaved] = React.useState(carried.saved);
  useUnsaved(holdsText({ edits, clashes }), setEdited);
  const edit = (key: string, text: string): void => {
    setShowSaved(false);
    setEdits((old) =>
      Object.fromEntries(
        Object.entries({ ...old, [key]: text }).filter(([name, value]) => value !== (base?.[name] ?? '')),
      ),
    );
  };
  const alert = { className: 'fitout-bar', isInline: true, isLiveRegion: true, component: 'h2' } as const;
  return (
    <>
      {!writable && (
        <Alert {...alert} variant="info" title={t('You may read this configuration, but not change it.')} />
      )}
      {showSaved && (
        <Alert
          {...alert}
          variant="success"
          title={t('Saved')}
          actionClose={<AlertActionCloseButton aria-label={t('Close')} onClose={() => setShowSaved(false)} />}
        >
          <Link to="/dashboards/fitout">{t('Follow the rollout')}</Link>
        </Alert>
      )}
      {clashes.map((clash, index) => (
        <Alert
          {...alert}
          key={index}
          variant="warning"
          title={t('You both changed {{name}}. Their text was loaded, and this was yours:', { name: clash.key })}
          actionLinks={
            <AlertActionLink onClick={() => setClashes(clashes.filter((other) => other !== clash))}>
              {t('Discard this text')}
            </AlertActionLink>
          }
        >
          <div className="fitout-code fitout-verbatim">{clash.text}</div>
        </Alert>
      ))}
      <Draft
        snapshot={snapshot}
        edits={edits}
        onEdit={writable ? edit : undefined}
        onReview={() => setReviewing(true)}
        onDiscard={() => (clashes.length > 0 ? guard(() => reload({})) : reload({}))}
      />
      {isReviewing && (
        <SaveDialog
          snapshot={snapshot}
          edits={edits}
          retake={retake}
          onSaved={() => reload({ saved: true, clashes })}
          onReload={() => reload({ edits, base, clashes })}
          onClose={() => setReviewing(false)}
        />
      )}
    </>
  );
}

function Configuration({
  blueprint,
  cluster,
  setEdited,
  guard,
  children,
}: React.PropsWithChildren<
  { blueprint: string; cluster: Cluster } & Pick<FormProps, 'setEdited' | 'guard'>
>): React.ReactElement {
  const t = useT();
  const [carried, reload] = React.useState<Carried>({});
  const retake = React.useCallback(() => takeSnapshot(blueprint, cluster), [blueprint, cluster]);
  const { value, error, stale, retry } = useAnswer(
    React.useCallback(async () => {
      const snapshot = await retake();
      return { snapshot, carried, writable: 'target' in snapshot && (await mayWrite(snapshot)) };
    }, [retake, carried]),
  );
  // Until the form is back, the text is only here.
  const hasForm = !stale && value !== undefined && 'target' in value.snapshot;
  useUnsaved(!hasForm && holdsText(carried), setEdited);
  const body = (): React.ReactElement => {
    if (error) return <Refused error={error} retry={retry} />;
    if (stale || !value) return <Loading />;
    const { snapshot } = value;
    if (!('target' in snapshot))
      return <Hidden ids={snapshot.hidden}>{t('You may not read this configuration:')}</Hidden>;
    return <Form {...value} snapshot={snapshot} retake={retake} reload={reload} setEdited={setEdited} guard={guard} />;
  };
  return (
    <>
      <div className="fitout-bar fitout-row">
        {children}
        {value && 'target' in value.snapshot && <Subject snapshot={value.snapshot} />}
      </div>
      {body()}
    </>
  );
}

const listBlueprints = async (): Promise<string[]> =>
  (await listAll(BlueprintModel)).map(({ metadata }) => metadata.name);

function ForBlueprint(): React.ReactElement {
  const t = useT();
  const [search, setSearch] = useSearchParams();
  const cluster = useCluster();
  const [isEdited, setEdited] = React.useState(false);
  const [guard, discardDialog] = useEditGuard(isEdited);
  const { value: names, error, retry } = useAnswer(listBlueprints);
  if (error) return <Refused error={error} retry={retry} />;
  if (!names || !cluster) return <Loading />;
  const name = search.get('blueprint') ?? names[0];
  if (name === undefined)
    return (
      <Empty icon={CubesIcon} title={t('No Blueprints found')}>
        {t('Each Blueprint names the ConfigMap that configures it.')}
      </Empty>
    );
  return (
    <Configuration key={name} blueprint={name} cluster={cluster} setEdited={setEdited} guard={guard}>
      <Choice
        label={t('Blueprint')}
        showLabel
        value={name}
        options={names.map((value) => ({ value, label: value }))}
        onChange={(blueprint) => blueprint !== name && guard(() => setSearch({ blueprint }))}
      />
      {discardDialog}
    </Configuration>
  );
}

export function ConfigurationPage(): React.ReactElement {
  const t = useT();
  return (
    <ClusterHost>
      <DocumentTitle>{t('Fitout configuration')}</DocumentTitle>
      <ListPageHeader
        title={t('Fitout configuration')}
        helpText={t('Hot-fix an image or switch a feature flag, and see what would restart before you save.')}
      />
      <PageSection className="fitout">
        <ForBlueprint />
      </PageSection>
    </ClusterHost>
  );
}
