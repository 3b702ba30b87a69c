import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { lintKeymap } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import * as React from 'react';
import type { Diagnostic } from '../core/types.ts';
import { lineAt, marking, showMarks } from './marks.ts';
import { theme } from './theme.ts';

interface Props {
  label: string;
  /** With `onChange`, only the first value is read: give the editor a new `key` to replace its text. */
  text: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
  placeholder?: string;
  /** Gives it a border, where no pane has one. */
  framed?: boolean;
  marks?: Diagnostic[];
  /** Each new object moves the cursor and the focus to its line. */
  reveal?: { line?: number };
}

// Tab is left unbound, so that it moves the focus on.
const common: Extension = [
  lineNumbers(),
  // The end of an image's name is the part that people edit.
  EditorView.lineWrapping,
  highlightSpecialChars(),
  highlightActiveLine(),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
  yaml(),
  theme,
  // A dropped file is for the page to open, not for the editor to paste.
  EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
];

function createView(parent: HTMLElement, props: React.MutableRefObject<Props>): EditorView {
  const { label, text, onChange } = props.current;
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  const editing = EditorView.updateListener.of(({ docChanged, state: { doc } }) => {
    if (docChanged) props.current.onChange?.(doc.sliceString(0, doc.length, lineBreak));
  });
  const extensions = [
    onChange
      ? [history(), editing, marking, placeholder(props.current.placeholder ?? '')]
      : EditorState.readOnly.of(true),
    common,
    EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
  ];
  return new EditorView({ parent, doc: text, extensions });
}

/** Only the part that differs, as the editor would otherwise parse and lay out all of it again. */
function replaceText(view: EditorView, text: string): void {
  const [old, next] = [view.state.doc.toString(), text.replace(/\r\n?/g, '\n')];
  const shorter = Math.min(old.length, next.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old.charCodeAt(from) === next.charCodeAt(from)) from += 1;
  while (from + tail < shorter && old.charCodeAt(old.length - 1 - tail) === next.charCodeAt(next.length - 1 - tail))
    tail += 1;
  const { scrollTop } = view.scrollDOM;
  view.dispatch({ changes: { from, to: old.length - tail, insert: next.slice(from, next.length - tail) } });
  view.scrollDOM.scrollTop = scrollTop;
}

export function Editor(props: Props): React.ReactElement {
  const { text, onChange, marks, reveal, framed } = props;
  const parent = React.useRef<HTMLDivElement>(null);
  const latest = React.useRef(props);
  latest.current = props;
  const [view, setView] = React.useState<EditorView>();

  React.useLayoutEffect(() => {
    const created = parent.current ? createView(parent.current, latest) : undefined;
    setView(created);
    return () => created?.destroy();
  }, []);

  const shown = onChange ? undefined : text;
  React.useLayoutEffect(() => {
    if (view && shown !== undefined) replaceText(view, shown);
  }, [view, shown]);

  React.useLayoutEffect(() => {
    if (view && marks) showMarks(view, marks);
  }, [view, marks]);

  React.useEffect(() => {
    if (!view || !reveal) return;
    const { from } = lineAt(view.state.doc, reveal.line);
    view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
    view.focus();
  }, [view, reveal]);

  return <div className={framed ? 'fitout-editor fitout-editor--framed' : 'fitout-editor'} ref={parent} />;
}
