// `npm run i18n -w js/ui` gathers the text of both hosts into locales/en.

export default {
  input: ['src/**/*.{ts,tsx}', '../{preview,console-plugin}/src/**/*.{ts,tsx}'],
  output: 'locales/$LOCALE/$NAMESPACE.json',
  locales: ['en'],
  defaultNamespace: 'plugin__fitout',
  defaultValue: (_locale, _namespace, key) => key.replace(/_(one|other)$/, ''),
  // The console's own settings.
  keySeparator: false,
  namespaceSeparator: '~',
  createOldCatalogs: false,
  sort: true,
};
