// The page's names for what the command line does with flags.

import type { Translate } from '../i18n.ts';
import type { Role, Word, Words } from './workspace.ts';

export const fieldNames = (t: Translate): Record<Word | Words | 'disconnected', string> => ({
  namespace: t('Namespace'),
  catchAll: t('Mirror for all images'),
  disconnected: t('Disconnected'),
  mirror: t('Mirrors by prefix'),
  fromNamespace: t('Move from'),
  proxy: t('Proxy'),
  noProxy: t('No proxy for'),
  release: t('Version'),
  platform: t('Platform'),
  profile: t('Profile'),
  allow: t('Accept the codes'),
});

export const roleNames = (t: Translate): Record<Role, string> => ({
  files: t('Input'),
  context: t('Context'),
  overrides: t('Overrides'),
  images: t('Catalogue'),
  lock: t('Lock file'),
  caBundle: t('CA bundle'),
  optionalCaBundle: t('Optional CA bundle'),
});

/** By flag, without its dashes. */
export function controlsOf(t: Translate): Record<string, string> {
  const [fields, roles] = [fieldNames(t), roleNames(t)];
  const useAs = (role: Role): string => `${t('Use as')}: ${roles[role]}`;
  return {
    n: fields.namespace,
    namespace: fields.namespace,
    mirror: fields.mirror,
    disconnected: fields.disconnected,
    'from-namespace': fields.fromNamespace,
    proxy: fields.proxy,
    'no-proxy': fields.noProxy,
    release: fields.release,
    platform: fields.platform,
    profile: fields.profile,
    allow: fields.allow,
    with: useAs('context'),
    overrides: useAs('overrides'),
    images: useAs('images'),
    lock: useAs('lock'),
    'ca-bundle': useAs('caBundle'),
    'image-path': t('It is an image'),
    'ignore-image': t('It is no image'),
  };
}
