import { Button } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '../i18n.ts';

interface Props<T> {
  items: T[];
  first: number;
  children: (item: T) => React.ReactNode;
}

/** The first few items, and a button that shows the rest. */
export function More<T>({ items, first, children }: Props<T>): React.ReactElement {
  const t = useT();
  const [isWhole, setWhole] = React.useState(false);
  return (
    <>
      {(isWhole ? items : items.slice(0, first)).map((item, index) => (
        <div key={index}>{children(item)}</div>
      ))}
      {items.length > first && (
        <Button variant="link" isInline aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? t('Show fewer') : t('{{more}} more', { more: items.length - first })}
        </Button>
      )}
    </>
  );
}
