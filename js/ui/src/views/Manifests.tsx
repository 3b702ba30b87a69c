import { Button, Flex, FlexItem, ToggleGroup, ToggleGroupItem } from '@patternfly/react-core';
import { CheckIcon, CopyIcon, DownloadIcon, EqualsIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { callCore } from '../core/client.ts';
import type { Request } from '../core/types.ts';
import { useAnswer } from '../core/use-answer.ts';
import { Editor } from '../editor/Editor.tsx';
import { useT } from '../i18n.ts';
import { Answered, Empty } from '../parts/states.tsx';
import { ObjectDiffs } from '../parts/UnifiedDiff.tsx';

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/yaml' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function CopyButton({ text }: { text: string }): React.ReactElement {
  const t = useT();
  const [last, setLast] = React.useState<{ text: string; copied: boolean }>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setLast({ text, copied: true });
    } catch {
      setLast({ text, copied: false });
    }
  };
  const copied = last?.text === text ? last.copied : undefined;
  return (
    <Button variant="link" aria-live="polite" icon={copied ? <CheckIcon /> : <CopyIcon />} onClick={() => void copy()}>
      {copied === undefined ? t('Copy') : copied ? t('Copied') : t('The browser refused to copy')}
    </Button>
  );
}

function Edits({ request }: { request: Request }): React.ReactElement {
  const t = useT();
  const answer = useAnswer(React.useCallback(() => callCore('edits', request), [request]));
  return (
    <div
      className="fitout-scroll"
      tabIndex={0}
      aria-busy={answer.stale}
      role="group"
      aria-label={t('Changes from the input')}
    >
      <Answered answer={answer}>
        {({ objects }) =>
          objects.length > 0 ? (
            <ObjectDiffs objects={objects} />
          ) : (
            <Empty icon={EqualsIcon} title={t('Every object is as it was written')} />
          )
        }
      </Answered>
    </div>
  );
}

/** `yaml` is what `request` renders to. */
export const Manifests = React.memo(function Manifests({ request, yaml }: { request: Request; yaml: string }) {
  const t = useT();
  const [compare, setCompare] = React.useState(false);
  return (
    <div className="fitout-fill">
      <Flex className="fitout-bar" alignItems={{ default: 'alignItemsCenter' }} gap={{ default: 'gapXs' }}>
        <ToggleGroup aria-label={t('What to show')}>
          <ToggleGroupItem text={t('Rendered')} isSelected={!compare} onChange={() => setCompare(false)} />
          <ToggleGroupItem text={t('Changes from the input')} isSelected={compare} onChange={() => setCompare(true)} />
        </ToggleGroup>
        <FlexItem align={{ default: 'alignRight' }}>
          <CopyButton text={yaml} />
          <Button variant="link" icon={<DownloadIcon />} onClick={() => download('manifests.yaml', yaml)}>
            {t('Download')}
          </Button>
        </FlexItem>
      </Flex>
      {compare ? <Edits request={request} /> : <Editor framed label={t('Rendered manifests')} text={yaml} />}
    </div>
  );
});
