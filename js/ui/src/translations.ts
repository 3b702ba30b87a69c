// Every language, for a host that bundles them. The console fetches its own.

import { NAMESPACE } from './i18n.ts';

const locales = import.meta.webpackContext('../locales', { recursive: true, regExp: /^\.\/.*\.json$/ });

export const translations = Object.fromEntries(
  locales.keys().map((key) => [key.split('/')[1] ?? '', { [NAMESPACE]: locales(key) as object }]),
);
