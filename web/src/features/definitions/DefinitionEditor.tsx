// A definition's text in CodeMirror, with the line of an error and the difference from another
// text.
import { unifiedMergeView } from "@codemirror/merge";
import { Annotation, Compartment, EditorState, Transaction } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useGrammar } from "../../shared/editor/languages";
import { editing, textView } from "../../shared/editor/setup";
import { editsBetween, toText } from "../../shared/editor/text";
import { useTabFocus } from "../../shared/workspace/tab-hooks";

interface Props {
  path: string;
  text: string;
  readOnly: boolean;
  errorLine: number | undefined;
  /** Another version's text. Its differences are shown inline. */
  theirs: string | null;
  onChange: (text: string) => void;
}

const settings = new Compartment();
const comparison = new Compartment();
const fromOutside = Annotation.define<true>();

export function DefinitionEditor({ path, text, readOnly, errorLine, theirs, onChange }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const grammar = useGrammar(path);
  const [doc] = useState(() => toText(text));
  const report = useEffectEvent(onChange);

  useLayoutEffect(() => {
    const created = new EditorView({
      doc,
      parent: parent.current ?? undefined,
      extensions: [
        textView(),
        editing(path, doc),
        settings.of([]),
        comparison.of([]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": `Text of ${path}` }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((one) => one.annotation(fromOutside))) {
            report(state.doc.toString());
          }
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [path, doc]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc;
    const wanted = toText(text);
    if (!shown || shown.eq(wanted)) return;
    view.current?.dispatch({
      changes: editsBetween(shown, wanted),
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [text]);

  useLayoutEffect(() => {
    const extensions = [grammar, EditorState.readOnly.of(readOnly), markLine(errorLine)];
    view.current?.dispatch({ effects: settings.reconfigure(extensions) });
  }, [grammar, readOnly, errorLine]);

  useLayoutEffect(() => {
    // The merge view is removed first, because reconfiguring it keeps its first original.
    view.current?.dispatch({ effects: comparison.reconfigure([]) });
    if (theirs === null) return;
    const merge = unifiedMergeView({ original: toText(theirs), gutter: false, mergeControls });
    view.current?.dispatch({ effects: comparison.reconfigure(merge) });
  }, [theirs]);

  useTabFocus(() => view.current?.focus(), { takeIfLost: true });
  return <div className="editor" ref={parent} />;
}

function markLine(number: number | undefined) {
  if (!number) return [];
  const mark = Decoration.line({ class: "faulty-line" });
  return EditorView.decorations.compute(["doc"], ({ doc }) =>
    Decoration.set(mark.range(doc.line(Math.min(number, doc.lines)).from)),
  );
}

function mergeControls(type: "accept" | "reject", act: (event: MouseEvent) => void): HTMLElement {
  const button = document.createElement("button");
  button.type = "button";
  button.className = "button";
  button.textContent = type === "accept" ? "Keep mine" : "Take theirs";
  button.onclick = act;
  return button;
}
