// The images to copy into the mirror, with the place of each.

import { Alert } from '@patternfly/react-core';
import * as React from 'react';
import { callCore } from '../core/client.ts';
import type { CopyList, Request } from '../core/types.ts';
import { useAnswer } from '../core/use-answer.ts';
import { Editor } from '../editor/Editor.tsx';
import { useT } from '../i18n.ts';
import { Diagnostics } from '../parts/Diagnostics.tsx';
import { CopyButton, DownloadButton } from '../parts/export.tsx';
import { Answered } from '../parts/states.tsx';

export function Copies({ request }: { request: Request }): React.ReactElement {
  const t = useT();
  const ask = React.useCallback(() => callCore('copyList', request), [request]);
  const answer = useAnswer(ask);
  const latest = async (): Promise<string | undefined> => (await ask()).text;
  const show = ({ text, diagnostics }: CopyList): React.ReactElement => {
    if (text === undefined) {
      return (
        <Alert variant="info" isInline component="h2" title={t('There is no copy list yet')}>
          <Diagnostics problems={diagnostics.filter(({ severity }) => severity === 'error')} />
        </Alert>
      );
    }
    return (
      <>
        <div className="fitout-bar fitout-row">
          <span className="fitout-subtle">{t('Each line has a source and its destination, for skopeo or crane.')}</span>
          <span className="fitout-row__end">
            <CopyButton text={text} latest={latest} />
            <DownloadButton name="copies.txt" text={text} latest={latest} />
          </span>
        </div>
        <Diagnostics
          problems={diagnostics.filter(({ code, severity }) => code.startsWith('image-') && severity !== 'note')}
        />
        <Editor framed label={t('Copy list')} text={text} />
      </>
    );
  };
  return (
    <div className="fitout-fill" aria-busy={answer.stale}>
      <Answered answer={answer}>{show}</Answered>
    </div>
  );
}
