// The text of extensions.js, where the extractor of translations can see it.
// t('Fitout') t('Dashboard') t('Operands') t('Blueprints') t('PodPolicies') t('Configuration') t('Preview')
