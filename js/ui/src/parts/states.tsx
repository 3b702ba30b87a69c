// What a view shows in place of its content.

import {
  Bullseye,
  Button,
  EmptyState,
  EmptyStateActions,
  EmptyStateBody,
  EmptyStateFooter,
  Spinner,
} from '@patternfly/react-core';
import * as React from 'react';
import type { Answer } from '../core/use-answer.ts';
import { useT } from '../i18n.ts';

export function Loading(): React.ReactElement {
  const t = useT();
  return (
    <Bullseye className="fitout-loading">
      <Spinner size="lg" aria-label={t('Loading')} />
    </Bullseye>
  );
}

interface EmptyProps {
  title: string;
  icon?: React.ComponentType;
  status?: 'danger' | 'warning' | 'success';
  action?: React.ReactNode;
  children?: React.ReactNode;
}

export function Empty({ title, icon, status, action, children }: EmptyProps): React.ReactElement {
  return (
    <EmptyState variant="sm" headingLevel="h2" titleText={title} icon={icon} status={status}>
      {children && <EmptyStateBody>{children}</EmptyStateBody>}
      {action && (
        <EmptyStateFooter>
          <EmptyStateActions>{action}</EmptyStateActions>
        </EmptyStateFooter>
      )}
    </EmptyState>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }): React.ReactElement {
  const t = useT();
  const action = retry && <Button onClick={retry}>{t('Try again')}</Button>;
  return (
    <Empty status="danger" title={t('Something went wrong')} action={action}>
      {error.message}
    </Empty>
  );
}

interface AnsweredProps<T> {
  answer: Answer<T>;
  children: (value: T) => React.ReactElement;
}

export function Answered<T>({ answer, children }: AnsweredProps<T>): React.ReactElement {
  if (answer.error) return <Failure error={answer.error} retry={answer.retry} />;
  return answer.value === undefined ? <Loading /> : children(answer.value);
}
