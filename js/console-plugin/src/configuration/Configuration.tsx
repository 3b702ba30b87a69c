// One configuration, from reading it to saving it. Its unsaved text outlives the page.

import { Alert, AlertActionCloseButton } from '@patternfly/react-core';
import * as React from 'react';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { ObjectName } from '@fitout/ui/parts/names.tsx';
import { Loading } from '@fitout/ui/parts/states.tsx';
import { keepUnsaved, unsaved } from '@fitout/ui/parts/unsaved.ts';
import { useEditGuard } from '@fitout/ui/parts/use-edit-guard.tsx';
import { Link } from '../console.ts';
import { Hidden, Refused } from '../parts/access.tsx';
import { holdsText, rebase, type Carried } from './carried.ts';
import { SetAside } from './Clash.tsx';
import { Draft } from './Draft.tsx';
import { mayWrite } from './save.ts';
import { SaveDialog } from './SaveDialog.tsx';
import type { Snapshot, Taken } from './snapshot.ts';

interface Props {
  /** Unsaved text is kept under this. */
  name: string;
  retake: () => Promise<Taken>;
  /** Changes when what runs has changed, so that the prediction follows. */
  pulse: string;
  /** Where a saved change can be followed. */
  rolloutPath: string;
}

interface FormProps extends Props {
  snapshot: Snapshot;
  writable: boolean;
  carried: Carried;
  reload: (carried: Carried) => void;
}

function ConfigMapFacts({ snapshot: { target, stored, users, operands } }: { snapshot: Snapshot }): React.ReactElement {
  const t = useT();
  const facts = [
    operands.length > 0 && t('used by {{count}} Operands', { count: operands.length }),
    users.length > 1 && t('shared by {{names}}', { names: users.join(', ') }),
    !stored && t('it does not exist yet, and saving creates it'),
  ];
  return (
    <>
      <ObjectName id={target.id} withNamespace linked={stored !== undefined} />
      <span className="fitout-subtle">{facts.flatMap((fact) => (fact ? `· ${fact} ` : []))}</span>
    </>
  );
}

/** A later snapshot of the same ConfigMap. One that someone else has changed is found on saving. */
function useFollowed({ snapshot, retake, pulse }: FormProps): Snapshot {
  const { value } = useAnswer(React.useCallback(async () => pulse && retake(), [pulse, retake]));
  const version = ({ stored }: Snapshot): string | undefined => stored?.metadata.resourceVersion;
  return value && 'target' in value && version(value) === version(snapshot) ? value : snapshot;
}

function Form(props: FormProps): React.ReactElement {
  const { name, writable, carried, retake, reload, rolloutPath } = props;
  const t = useT();
  const snapshot = useFollowed(props);
  const base = props.snapshot.stored?.data;
  const [rebased] = React.useState(() => rebase(carried, base));
  const [edits, setEdits] = React.useState(rebased.edits);
  const [clashes, setClashes] = React.useState(rebased.clashes);
  const [isReviewing, setReviewing] = React.useState(false);
  const [news, setNews] = React.useState(carried.news);
  const hasText = holdsText({ edits, clashes });
  const [guard, discardDialog] = useEditGuard(hasText);
  React.useEffect(() => {
    keepUnsaved(name, hasText ? ({ edits, base, clashes, news: 'restored' } satisfies Carried) : undefined);
  }, [name, hasText, edits, base, clashes]);
  const edit = (key: string, text: string): void => {
    setNews(undefined);
    setEdits((old) =>
      Object.fromEntries(
        Object.entries({ ...old, [key]: text }).filter(([name, value]) => value !== (base?.[name] ?? '')),
      ),
    );
  };
  const alert = { className: 'fitout-bar', isInline: true, isLiveRegion: true, component: 'h2' } as const;
  const closer = <AlertActionCloseButton aria-label={t('Close')} onClose={() => setNews(undefined)} />;
  return (
    <>
      {!writable && (
        <Alert {...alert} variant="info" title={t('You may read this configuration, but not change it.')} />
      )}
      {news === 'saved' && (
        <Alert {...alert} variant="success" title={t('Saved')} actionClose={closer}>
          <Link to={rolloutPath}>{t('Follow the rollout')}</Link>
        </Alert>
      )}
      {news === 'restored' && hasText && (
        <Alert
          {...alert}
          variant="info"
          title={t('Your edits were kept. They are not saved yet.')}
          actionClose={closer}
        />
      )}
      {clashes.map((clash, index) => (
        <SetAside
          key={index}
          clash={clash}
          theirs={base?.[clash.key] ?? ''}
          onDiscard={() => guard(() => setClashes(clashes.filter((other) => other !== clash)), [clash.key])}
        />
      ))}
      <Draft
        snapshot={snapshot}
        edits={edits}
        onEdit={writable ? edit : undefined}
        onReview={() => setReviewing(true)}
        onDiscard={() => guard(() => reload({}))}
      />
      {isReviewing && (
        <SaveDialog
          snapshot={props.snapshot}
          edits={edits}
          retake={retake}
          onSaved={() => reload({ news: 'saved', clashes })}
          onReload={() => reload({ edits, base, clashes })}
          onClose={() => setReviewing(false)}
        />
      )}
      {discardDialog}
    </>
  );
}

/** Give it `name` as its key too. `children` come before the ConfigMap's name. */
export function Configuration({ children, ...props }: React.PropsWithChildren<Props>): React.ReactElement {
  const { name, retake } = props;
  const t = useT();
  const [carried, carry] = React.useState(() => (unsaved(name) as Carried | undefined) ?? {});
  const reload = (next: Carried): void => {
    keepUnsaved(name, holdsText(next) ? next : undefined);
    carry(next);
  };
  const { value, error, stale, retry } = useAnswer(
    React.useCallback(async () => {
      const snapshot = await retake();
      return { snapshot, carried, writable: 'target' in snapshot && (await mayWrite(snapshot)) };
    }, [retake, carried]),
  );
  const body = (): React.ReactElement => {
    if (error) return <Refused error={error} retry={retry} />;
    if (stale || !value) return <Loading />;
    const { snapshot } = value;
    if (!('target' in snapshot))
      return <Hidden ids={snapshot.hidden}>{t('This page needs what you may not read:')}</Hidden>;
    return <Form {...props} {...value} snapshot={snapshot} reload={reload} />;
  };
  return (
    <>
      <div className="fitout-bar fitout-row">
        {children}
        {value && 'target' in value.snapshot && <ConfigMapFacts snapshot={value.snapshot} />}
      </div>
      {body()}
    </>
  );
}
