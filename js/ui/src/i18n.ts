import { useTranslation } from 'react-i18next';

/** The console derives this name from the plugin's. */
export const NAMESPACE = 'plugin__fitout';

export type Translate = (key: string, values?: Record<string, string | number>) => string;

export function useT(): Translate {
  return useTranslation(NAMESPACE).t;
}

export function useLanguage(): string {
  return useTranslation(NAMESPACE).i18n.language;
}
