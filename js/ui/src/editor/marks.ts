// Shows the core's diagnostics in the editor: an underline, a sign in the gutter and a tint on the line.

import { linter, lintGutter, setDiagnostics } from '@codemirror/lint';
import { StateEffect, StateField, type Line, type Text } from '@codemirror/state';
import { Decoration, EditorView, type DecorationSet } from '@codemirror/view';
import type { Diagnostic } from '../core/types.ts';

const setTints = StateEffect.define<DecorationSet>();

const tints = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((effect) => effect.is(setTints))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** A tooltip opens under a pointer that merely rests, and covers other lines. So it takes no click, and a click closes it. */
const tooltips = [
  EditorView.theme({ '.cm-tooltip': { pointerEvents: 'none' } }),
  linter(null, { hideOn: ({ selection }) => (selection ? true : null) }),
];

export const marking = [tints, lintGutter(), tooltips];

/** The text may have become shorter since the line was counted. */
export const lineAt = (text: Text, line = 1): Line => text.line(Math.max(1, Math.min(line, text.lines)));

export function showMarks(view: EditorView, diagnostics: Diagnostic[]): void {
  const placed = diagnostics.map((diagnostic) => ({ diagnostic, line: lineAt(view.state.doc, diagnostic.line) }));
  const underlines = placed.map(({ diagnostic: { severity, message, help, code, column = 1 }, line }) => ({
    from: Math.min(line.from + Math.max(column - 1, line.text.search(/\S|$/)), line.to),
    to: line.to,
    severity: severity === 'note' ? ('info' as const) : severity,
    message: help ? `${message}\n${help}` : message,
    source: code,
  }));
  const lines = placed.map(({ diagnostic, line }) =>
    Decoration.line({ class: `fitout-line--${diagnostic.severity}` }).range(line.from),
  );
  view.dispatch(setDiagnostics(view.state, underlines), { effects: setTints.of(Decoration.set(lines, true)) });
}
