import { Alert, AlertActionCloseButton } from '@patternfly/react-core';
import { fromEvent, type FileWithPath } from 'file-selector';
import * as React from 'react';
import { callCore } from '../core/client.ts';
import { toError, useAnswer } from '../core/use-answer.ts';
import { HostContext, type Host } from '../host.ts';
import { useT } from '../i18n.ts';
import { Answered } from '../parts/states.tsx';
import { useEditGuard } from '../parts/use-edit-guard.tsx';
import { FilePane } from './FilePane.tsx';
import { OptionsBar } from './OptionsBar.tsx';
import { readFiles } from './read-files.ts';
import { LatestRequest, Results } from './Results.tsx';
import { useSession, type Actions } from './use-session.ts';
import { editedAmong, toRequest, type WorkFile } from './workspace.ts';
import '../fitout.css';

const carriesFiles = (event: React.DragEvent): boolean => event.dataTransfer.types.includes('Files');

function DropArea({
  onDrop,
  children,
}: React.PropsWithChildren<{ onDrop: (event: React.DragEvent) => void }>): React.ReactElement {
  const t = useT();
  const [isOver, setOver] = React.useState(false);
  const follow = (over: boolean) => (event: React.DragEvent) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    setOver(over);
    if (event.type === 'drop') onDrop(event);
  };
  return (
    <div
      className="fitout fitout-playground"
      onDragOver={follow(true)}
      onDragLeave={follow(false)}
      onDrop={follow(false)}
    >
      {children}
      {isOver && (
        <div className="fitout-drop">{t('Drop manifests, a folder or certificates. They stay in this browser.')}</div>
      )}
    </div>
  );
}

/** Files on one side, and on the other what Fitout makes of them. */
export function Playground(): React.ReactElement {
  const t = useT();
  const [session, actions] = useSession();
  const [refusal, setRefusal] = React.useState<string>();
  const { workspace, baseline, original } = session;
  const [guard, discardDialog] = useEditGuard(workspace.files !== original.files);

  const request = React.useMemo(() => toRequest(workspace), [workspace]);
  const baselineRequest = React.useMemo(() => toRequest(baseline), [baseline]);
  const answer = useAnswer(
    React.useCallback(async () => ({ request, ...(await callCore('preview', request)) }), [request]),
  );

  const paths = JSON.stringify(workspace.files.map(({ path }) => path));
  const host = React.useMemo<Host>(() => {
    const known = new Set(JSON.parse(paths) as (string | undefined)[]);
    return { opener: (at) => (known.has(at.file) ? () => actions.show(at) : undefined) };
  }, [paths, actions]);

  const read = async (event: React.SyntheticEvent, then: Actions['add']): Promise<void> => {
    try {
      then(await readFiles((await fromEvent(event)) as FileWithPath[], t));
      setRefusal(undefined);
    } catch (cause) {
      setRefusal(toError(cause).message);
    }
  };

  const drop = (files: WorkFile[]): void => guard(() => actions.drop(files), editedAmong(workspace, files));

  return (
    <HostContext.Provider value={host}>
      <DropArea onDrop={(event) => void read(event, drop)}>
        <OptionsBar session={session} actions={actions} read={read} guard={guard} />
        {refusal && (
          <Alert
            variant="danger"
            isInline
            isLiveRegion
            component="h2"
            title={t('Nothing was opened')}
            actionClose={<AlertActionCloseButton aria-label={t('Close')} onClose={() => setRefusal(undefined)} />}
          >
            {refusal}
          </Alert>
        )}
        <div className="fitout-panes">
          <FilePane
            session={session}
            actions={actions}
            guard={guard}
            diagnostics={answer.value?.plan.diagnostics}
            stale={answer.stale}
          />
          <section className="fitout-pane" aria-label={t('Results')} aria-busy={answer.stale}>
            <LatestRequest.Provider value={request}>
              <Answered answer={answer}>
                {(result) => <Results result={result} baseline={baselineRequest} actions={actions} />}
              </Answered>
            </LatestRequest.Provider>
          </section>
        </div>
      </DropArea>
      {discardDialog}
    </HostContext.Provider>
  );
}
