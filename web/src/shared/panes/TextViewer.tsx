// A read-only, searchable view of a text. It keeps the reader's place when the text changes.
import { standardKeymap } from "@codemirror/commands";
import { Compartment, EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap } from "@codemirror/view";
import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useGrammar } from "../editor/languages";
import { textView } from "../editor/setup";
import { editsBetween } from "../editor/text";
import { useTabFocus } from "../workspace/tab-hooks";

interface Props {
  path: string;
  text: Text;
  /** The cursor's line, from 1. */
  line: number | undefined;
  onLine: (line: number) => void;
}

const language = new Compartment();

function cursorLine({ doc, selection }: EditorState): number {
  return doc.lineAt(selection.main.head).number;
}

export function TextViewer({ path, text, line, onLine }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const grammar = useGrammar(path);
  const [doc] = useState(text);
  const report = useEffectEvent(onLine);

  useLayoutEffect(() => {
    const created = new EditorView({
      doc,
      parent: parent.current ?? undefined,
      extensions: [
        textView(),
        language.of([]),
        highlightActiveLine(),
        keymap.of(standardKeymap),
        EditorState.readOnly.of(true),
        EditorView.contentAttributes.of({ "aria-label": `Text of ${path}` }),
        EditorView.updateListener.of(({ startState, state }) => {
          if (cursorLine(state) !== cursorLine(startState)) report(cursorLine(state));
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [path, doc]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc;
    if (shown && !shown.eq(text)) view.current?.dispatch({ changes: editsBetween(shown, text) });
  }, [text]);

  useLayoutEffect(() => {
    view.current?.dispatch({ effects: language.reconfigure(grammar) });
  }, [grammar]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || line === undefined || line === cursorLine(state)) return;
    const anchor = state.doc.line(Math.min(Math.max(line, 1), state.doc.lines)).from;
    const effects = EditorView.scrollIntoView(anchor, { y: "center" });
    view.current?.dispatch({ selection: { anchor }, effects });
  }, [line]);

  useTabFocus(() => view.current?.focus(), { takeIfLost: true });
  return (
    <div className="split">
      <div className="editor" ref={parent} />
    </div>
  );
}
