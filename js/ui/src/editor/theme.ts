// Colours come from PatternFly's tokens, so the editor follows the host's theme.

import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const token = (name: string): string => `var(--pf-t--global--${name})`;
const tint = (name: string, percent: number): string => `color-mix(in srgb, ${token(name)} ${percent}%, transparent)`;
const border = `1px solid ${token('border--color--default')}`;

const chrome = EditorView.theme({
  '&': {
    height: '100%',
    color: token('text--color--regular'),
    backgroundColor: token('background--color--primary--default'),
  },
  '&.cm-focused': { outline: `2px solid ${token('border--color--brand--default')}`, outlineOffset: '-1px' },
  '.cm-scroller': { fontFamily: token('font--family--mono'), fontSize: '13px', lineHeight: '1.55' },
  '.cm-content': { caretColor: token('text--color--regular'), padding: '8px 0' },
  '.cm-lineNumbers .cm-gutterElement': { paddingInlineEnd: '8px' },
  '.cm-gutters': { color: token('text--color--subtle'), backgroundColor: 'inherit', border: 'none' },
  '.cm-scroller, .cm-gutters': { backgroundColor: token('background--color--primary--default') },
  '.cm-activeLine, .cm-activeLineGutter': { backgroundColor: tint('color--brand--default', 9) },
  '&:not(.cm-focused) .cm-activeLine, &:not(.cm-focused) .cm-activeLineGutter': { backgroundColor: 'transparent' },
  '.cm-placeholder': { color: token('text--color--subtle') },
  '.cm-tooltip, .cm-panels': {
    color: 'inherit',
    backgroundColor: token('background--color--floating--default'),
    border,
  },
  '.cm-button, .cm-textfield': { color: 'inherit', background: token('background--color--control--default'), border },
  '.cm-diagnostic': { maxWidth: '36rem', fontFamily: token('font--family--body') },
  '.cm-line.fitout-line--error': { backgroundColor: tint('color--status--danger--default', 10) },
  '.cm-line.fitout-line--warning': { backgroundColor: tint('color--status--warning--default', 14) },
});

const syntax = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: token('color--brand--default') },
  { tag: [tags.comment, tags.meta], color: token('text--color--subtle'), fontStyle: 'italic' },
  { tag: [tags.labelName, tags.typeName], color: token('text--color--link--visited') },
]);

export const theme = [chrome, syntaxHighlighting(syntax)];
