import { Title } from '@patternfly/react-core';
import * as React from 'react';
import { Paged } from './Paged.tsx';

interface PartProps<T> {
  title: string;
  items: T[];
  searchIn?: (item: T) => string;
  children: (item: T) => React.ReactNode;
}

/** A list under a heading, or nothing when it is empty. */
export function Part<T>({ title, items, searchIn, children }: PartProps<T>): React.ReactElement | null {
  if (items.length === 0) return null;
  return (
    <section className="fitout-section">
      <Title headingLevel="h3" size="md">
        {title}
      </Title>
      <Paged items={items} label={title} perPage={10} searchIn={searchIn}>
        {(page) => (
          <ul className="fitout-list" aria-label={title}>
            {page.map((item, index) => (
              <li key={index} className="fitout-item">
                {children(item)}
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </section>
  );
}
