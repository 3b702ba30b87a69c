// The text of console-extensions.json, where the extractor of translations can see it.
// t('Fitout') t('Dashboard') t('Operands') t('Blueprints') t('Configuration') t('Preview')
