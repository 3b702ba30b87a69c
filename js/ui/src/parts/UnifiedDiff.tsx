import { Button } from '@patternfly/react-core';
import * as React from 'react';
import type { ObjectDiff } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { ObjectName } from './names.tsx';
import { Paged } from './Paged.tsx';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** A CA bundle has thousands of lines. */
const FIRST_LINES = 60;

export function UnifiedDiff({ text }: { text: string }): React.ReactElement {
  const t = useT();
  const [whole, setWhole] = React.useState(false);
  const lines = text.trimEnd().split('\n');
  const shown = whole ? lines : lines.slice(0, FIRST_LINES);
  return (
    <div className="fitout-diff">
      {shown.map((line, index) => (
        <div key={index} className={`fitout-diff__line fitout-diff__line--${KINDS[line.charAt(0)] ?? 'same'}`}>
          {line}
        </div>
      ))}
      {shown.length < lines.length && (
        <Button variant="link" onClick={() => setWhole(true)}>
          {t('Show all {{lines}} lines', { lines: lines.length })}
        </Button>
      )}
    </div>
  );
}

export function ObjectDiffs({ objects }: { objects: ObjectDiff[] }): React.ReactElement {
  const t = useT();
  return (
    <Paged items={objects} label={t('Changed objects')} perPage={10} searchIn={({ id }) => id}>
      {(page) =>
        page.map(({ id, diff }, index) => (
          <section key={`${index} ${id}`} className="fitout-panel">
            <div className="fitout-panel__title">
              <ObjectName id={id} withNamespace linked={false} />
            </div>
            <UnifiedDiff text={diff} />
          </section>
        ))
      }
    </Paged>
  );
}
