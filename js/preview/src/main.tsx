import '@patternfly/patternfly/patternfly-base.css';
import { Button, Masthead, MastheadContent, MastheadMain, Page, PageSection, Title } from '@patternfly/react-core';
import { MoonIcon, SunIcon } from '@patternfly/react-icons';
import i18next from 'i18next';
import * as React from 'react';
import { render } from 'react-dom';
import { initReactI18next } from 'react-i18next';
import { useT } from '@fitout/ui/i18n.ts';
import { Playground } from '@fitout/ui/playground/Playground.tsx';
import { translations } from '@fitout/ui/translations.ts';
import './page.css';

function ThemeButton(): React.ReactElement {
  const t = useT();
  const [dark, setDark] = React.useState(matchMedia('(prefers-color-scheme: dark)').matches);
  React.useLayoutEffect(() => void document.documentElement.classList.toggle('pf-v6-theme-dark', dark), [dark]);
  return (
    <Button
      variant="plain"
      aria-label={t('Dark theme')}
      aria-pressed={dark}
      icon={dark ? <SunIcon /> : <MoonIcon />}
      onClick={() => setDark(!dark)}
    />
  );
}

function App(): React.ReactElement {
  const t = useT();
  const masthead = (
    <Masthead display={{ default: 'inline' }}>
      <MastheadMain className="fitout-brand">
        <img src="icon.svg" alt="" width={28} height={28} />
        <Title headingLevel="h1" size="xl">
          {t('Fitout preview')}
        </Title>
      </MastheadMain>
      <MastheadContent className="fitout-masthead">
        <span className="fitout-subtle">{t('It runs in this browser, and sends nothing anywhere.')}</span>
        <ThemeButton />
      </MastheadContent>
    </Masthead>
  );
  return (
    <Page masthead={masthead} sidebar={null} isContentFilled>
      <PageSection className="fitout-main" hasBodyWrapper={false} isFilled>
        <Playground />
      </PageSection>
    </Page>
  );
}

await i18next.use(initReactI18next).init({
  resources: translations,
  lng: navigator.language,
  fallbackLng: 'en',
  keySeparator: false,
  nsSeparator: '~',
  // React does the escaping.
  interpolation: { escapeValue: false },
});
document.documentElement.lang = i18next.resolvedLanguage;
render(<App />, document.getElementById('root'));
