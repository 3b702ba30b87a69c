import { Alert, AlertActionLink } from '@patternfly/react-core';
import * as React from 'react';
import { callCore } from '@fitout/ui/core/client.ts';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { CopyButton } from '@fitout/ui/parts/export.tsx';
import { Answered } from '@fitout/ui/parts/states.tsx';
import { UnifiedDiff } from '@fitout/ui/parts/UnifiedDiff.tsx';
import type { Clash } from './carried.ts';

const ended = (text: string): string => `${text.trimEnd()}\n`;

interface Props {
  clash: Clash;
  /** The stored text of the same key. */
  theirs: string;
  onDiscard: () => void;
}

/** The user's text that a conflict set aside, as its difference from what is stored. */
export function SetAside({ clash: { key, text }, theirs, onDiscard }: Props): React.ReactElement {
  const t = useT();
  const answer = useAnswer(React.useCallback(() => callCore('diffTexts', [theirs, text].map(ended)), [theirs, text]));
  return (
    <Alert
      className="fitout-bar"
      isInline
      isLiveRegion
      component="h2"
      variant="warning"
      title={t('You both changed {{name}}. Their text was loaded, and yours differed in this:', { name: key })}
      actionLinks={<AlertActionLink onClick={onDiscard}>{t('Discard this text')}</AlertActionLink>}
    >
      <Answered answer={answer}>{(diff) => <UnifiedDiff text={diff} />}</Answered>
      <details>
        <summary>{t('Your whole text')}</summary>
        <div className="fitout-code fitout-verbatim">{text}</div>
        <CopyButton text={text} />
      </details>
    </Alert>
  );
}
