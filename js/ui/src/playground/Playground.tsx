import * as React from 'react';
import { callCore } from '../core/client.ts';
import { LatestRequest } from '../core/latest.ts';
import { useAnswer } from '../core/use-answer.ts';
import { HostContext, type Host } from '../host.ts';
import { useT } from '../i18n.ts';
import { Answered, Loading } from '../parts/states.tsx';
import { useEditGuard } from '../parts/use-edit-guard.tsx';
import { controlsOf } from './controls.ts';
import { FilePane } from './FilePane.tsx';
import { OptionsBar } from './OptionsBar.tsx';
import { Results } from './Results.tsx';
import { useArrivals } from './use-arrivals.tsx';
import { isEdited, useSession } from './use-session.ts';
import { Welcome } from './Welcome.tsx';
import { isBlank, toRequest } from './workspace.ts';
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
  const { workspace, baseline, openings } = session;
  const [guard, discardDialog] = useEditGuard(isEdited(session));
  const [receive, arrivals] = useArrivals(session, actions, guard);

  const request = React.useMemo(() => toRequest(workspace), [workspace]);
  const baselineRequest = React.useMemo(() => baseline && toRequest(baseline), [baseline]);
  const answer = useAnswer(
    React.useCallback(async () => {
      const preview = await callCore('preview', request);
      if (preview.yaml !== '') actions.noteResult(workspace, openings);
      return { request, workspace, openings, ...preview };
    }, [request, workspace, openings, actions]),
  );

  const paths = JSON.stringify(workspace.files.map(({ path }) => path));
  const host = React.useMemo<Host>(() => {
    const known = new Set(JSON.parse(paths) as (string | undefined)[]);
    return { opener: (at) => (known.has(at.file) ? () => actions.show(at) : undefined), controls: controlsOf(t) };
  }, [paths, actions, t]);

  const isEmpty = isBlank(workspace);
  const results = (
    <Answered answer={answer}>
      {(result) =>
        result.openings === openings ? (
          <Results
            key={openings}
            result={result}
            baseline={baselineRequest}
            differs={baseline !== undefined && result.workspace !== baseline}
            actions={actions}
          />
        ) : (
          <Loading />
        )
      }
    </Answered>
  );
  return (
    <HostContext.Provider value={host}>
      <DropArea onDrop={(event) => void receive(event, 'add')}>
        <OptionsBar session={session} actions={actions} receive={receive} guard={guard} />
        {arrivals}
        <div className="fitout-panes">
          <FilePane
            session={session}
            actions={actions}
            guard={guard}
            diagnostics={isEmpty ? undefined : answer.value?.plan.diagnostics}
            stale={answer.stale}
          />
          <section className="fitout-pane" aria-label={t('Results')} aria-busy={answer.stale && !isEmpty}>
            <LatestRequest.Provider value={request}>
              {isEmpty && !answer.error ? (
                <Welcome openExample={(name) => guard(() => actions.openExample(name))} />
              ) : (
                results
              )}
            </LatestRequest.Provider>
          </section>
        </div>
      </DropArea>
      {discardDialog}
    </HostContext.Provider>
  );
}
