import { PageSection } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Playground } from '@fitout/ui/playground/Playground.tsx';
import { DocumentTitle, ListPageHeader } from './console.ts';
import './plugin.css';

export function PreviewPage(): React.ReactElement {
  const t = useT();
  return (
    <>
      <DocumentTitle>{t('Fitout preview')}</DocumentTitle>
      <ListPageHeader
        title={t('Fitout preview')}
        helpText={t('It runs in this browser, and neither reads nor changes the cluster.')}
      />
      <PageSection className="fitout-preview-page" hasBodyWrapper={false} isFilled>
        <Playground />
      </PageSection>
    </>
  );
}
