// What a change would do, as the core's diff has it.

import { Alert, Label, Title } from '@patternfly/react-core';
import * as React from 'react';
import { callCore } from '../core/client.ts';
import type { Cause, Diff, ImageChange, OverrideTurn, PendingWorkload, Request, Restart } from '../core/types.ts';
import { useAnswer } from '../core/use-answer.ts';
import { parseId } from '../host.ts';
import { useT, type Translate } from '../i18n.ts';
import { Diagnostics, type Problem } from '../parts/Diagnostics.tsx';
import { commonName, Message, ObjectName, SourceLink } from '../parts/names.tsx';
import { Part } from '../parts/Part.tsx';
import { Answered } from '../parts/states.tsx';
import { ObjectDiffs } from '../parts/UnifiedDiff.tsx';

function Workload({
  workload,
  images,
}: {
  workload: Restart | PendingWorkload;
  images: ImageChange[];
}): React.ReactElement {
  const t = useT();
  const causes: Record<Cause, string> = {
    image: t('Image'),
    'ca-bundle': t('CA bundle'),
    settings: t('Settings'),
    template: t('Pod template'),
    proxy: t('Proxy'),
    'pull-secrets': t('Pull secrets'),
    namespace: t('Namespace'),
  };
  const changes = images.filter(({ object }) => object === workload.id);
  const remark = 'hold' in workload ? workload.reason : workload.caveat;
  return (
    <>
      <div className="fitout-row">
        <ObjectName id={workload.id} withNamespace />
        {workload.causes.map((cause) => (
          <Label key={cause} isCompact color="blue">
            {causes[cause]}
          </Label>
        ))}
      </div>
      {changes.map(({ container, variable, path, from, to }, index) => (
        <div key={index} className="fitout-image fitout-change" title={path}>
          {changes.length > 1 && <strong className="fitout-change__place">{variable ?? (container || path)}</strong>}
          <span className="fitout-change__word">{t('from')}</span> <span className="fitout-change__old">{from}</span>
          <span className="fitout-change__word">{t('to')}</span> <span>{to}</span>
        </div>
      ))}
      <div className="fitout-subtle">
        <Message text={[...workload.fields.map((field) => `\`${field}\``), ...(remark ? [remark] : [])].join(' · ')} />
      </div>
    </>
  );
}

function headline({ restarts, pending, added, removed, changed, blocked }: Diff, t: Translate): string {
  const namespaces = new Set(restarts.map(({ id }) => parseId(id).namespace));
  if (restarts.length > 0) {
    const where = t('{{count}} namespaces', { count: namespaces.size });
    return t('{{count}} workloads restart, in {{where}}', { count: restarts.length, where });
  }
  if (pending.length > 0)
    return t('No workload restarts by itself, but {{count}} workloads are concerned', { count: pending.length });
  if (blocked.length > 0) return t('No restart is known');
  return added.length + removed.length + changed.length > 0 ? t('No workload restarts') : t('Nothing changes');
}

interface HeadlineProps {
  diff: Diff;
  /** In place of the usual title, when the diff is not the whole story. */
  warning?: string;
}

export function Headline({ diff, warning }: HeadlineProps): React.ReactElement | null {
  const t = useT();
  const { ok, restarts, pending, added, removed, changed } = diff;
  const counts = { changed: changed.length, added: added.length, removed: removed.length };
  const hasChanges = Object.values(counts).some(Boolean);
  if (!ok && !hasChanges && !warning) return null;
  return (
    <Alert
      variant={warning || restarts.length + pending.length + removed.length > 0 ? 'warning' : ok ? 'success' : 'info'}
      isInline
      component="h3"
      title={warning ?? headline(diff, t)}
    >
      {hasChanges && t('Objects: {{changed}} changed, {{added}} added, {{removed}} removed.', counts)}
    </Alert>
  );
}

function Unpredicted({ count, problems }: { count: number; problems: Problem[] }): React.ReactElement {
  const t = useT();
  const title =
    count > 0 ? t('{{count}} Operands are blocked, and have no prediction', { count }) : t('Blocked by an error');
  return (
    <Alert variant="danger" isInline component="h3" title={title}>
      <Diagnostics problems={problems.filter(({ severity }) => severity === 'error')} />
    </Alert>
  );
}

function Decisions({ diff: { overrides, capabilities, certificates } }: { diff: Diff }): React.ReactElement {
  const t = useT();
  const turns: Record<OverrideTurn, string> = { lapses: t('Lapses'), ends: t('Ends'), begins: t('Begins') };
  const trust = [
    ...certificates.lost.map((change) => ({ ...change, gained: false })),
    ...certificates.gained.map((change) => ({ ...change, gained: true })),
  ];
  return (
    <>
      <Part title={t('Hot-fixes')} items={overrides}>
        {(override) => (
          <>
            <Label isCompact color={override.change === 'begins' ? 'orange' : 'yellow'}>
              {turns[override.change]}
            </Label>{' '}
            <span className="fitout-image">{override.image}</span>
            <div className="fitout-subtle fitout-row">
              <span>
                <Message text={override.reason} />
              </span>
              <span className="fitout-row__end">{override.change !== 'ends' && <SourceLink at={override} />}</span>
            </div>
          </>
        )}
      </Part>
      <Part title={t('Capabilities')} items={capabilities}>
        {({ name, enabled, reason }) => (
          <>
            <Label isCompact>{enabled ? t('On') : t('Off')}</Label> {name}
            <div className="fitout-subtle">
              <Message text={reason} />
            </div>
          </>
        )}
      </Part>
      <Part title={t('Certificates')} items={trust}>
        {({ gained, subject }) => (
          <>
            <Label isCompact color={gained ? 'green' : 'red'}>
              {gained ? t('Gained') : t('Lost')}
            </Label>{' '}
            <bdi title={subject}>{commonName(subject)}</bdi>
          </>
        )}
      </Part>
    </>
  );
}

export const Changes = React.memo(function Changes({ diff }: { diff: Diff }) {
  const t = useT();
  const { restarts, pending, hooks, images, added, removed, spared, changed, labels, contents } = diff;
  const objects = [...changed.filter(({ onlyLabels }) => !onlyLabels), ...contents];
  const searchIn = ({ id }: { id: string }): string => id;
  return (
    <>
      <Part title={t('Workloads that restart')} items={restarts} searchIn={searchIn}>
        {(workload) => <Workload workload={workload} images={images} />}
      </Part>
      <Part title={t('Workloads that will not roll by themselves')} items={pending} searchIn={searchIn}>
        {(workload) => <Workload workload={workload} images={images} />}
      </Part>
      <Part title={t('Hooks that run')} items={hooks} searchIn={searchIn}>
        {({ id, phase }) => (
          <>
            <ObjectName id={id} withNamespace linked={false} /> <Label isCompact>{phase}</Label>
          </>
        )}
      </Part>
      <Part title={t('Removed')} items={removed} searchIn={String}>
        {(id) => (
          <>
            <ObjectName id={id} withNamespace />{' '}
            {spared.includes(id) && <Label isCompact>{t('The controller leaves it in place')}</Label>}
          </>
        )}
      </Part>
      <Part title={t('Added')} items={added} searchIn={String}>
        {(id) => <ObjectName id={id} withNamespace linked={false} />}
      </Part>
      <Part title={t('Version labels')} items={labels}>
        {({ key, from, to, objects: labelled }) => (
          <>
            <code>{key}</code> <bdi>{from}</bdi> → <bdi>{to}</bdi>{' '}
            <Label isCompact>{t('{{count}} objects', { count: labelled.length })}</Label>
          </>
        )}
      </Part>
      <Decisions diff={diff} />
      {objects.length > 0 && (
        <section className="fitout-section">
          <Title headingLevel="h3" size="md" className="fitout-bar">
            {t('Line by line')}
          </Title>
          <ObjectDiffs objects={objects} />
        </section>
      )}
    </>
  );
});

function Impact({ diff }: { diff: Diff }): React.ReactElement {
  const t = useT();
  return (
    <>
      <div className="fitout-stack fitout-stack--tight" role="status">
        <Headline diff={diff} />
        {!diff.ok && <Unpredicted count={diff.blocked.length} problems={diff.diagnostics} />}
        {diff.diagnostics.some(({ code, severity }) => code === 'capability-immutable' && severity !== 'error') && (
          <Alert variant="info" isInline component="h3" title={t('This compares two fresh installations')}>
            {t('An installed Operand cannot change its capabilities. It has to be deleted and created again.')}
          </Alert>
        )}
      </div>
      <Changes diff={diff} />
    </>
  );
}

let baselines = 0;

/** The core keeps the plan of the last baseline, so that is sent only when it asks. */
function comparerWith(before: Request): (after: Request) => Promise<Diff> {
  const name = String((baselines += 1));
  return async (after) =>
    (await callCore('impact', [name, null, after])) ?? ((await callCore('impact', [name, before, after])) as Diff);
}

/** The impact of going from one request to another. */
export function Comparison({ before, after }: { before: Request; after: Request }): React.ReactElement {
  const compare = React.useMemo(() => comparerWith(before), [before]);
  const answer = useAnswer(React.useCallback(() => compare(after), [compare, after]));
  return (
    <div aria-busy={answer.stale}>
      <Answered answer={answer}>{(diff) => <Impact diff={diff} />}</Answered>
    </div>
  );
}
