// The CodeMirror extensions of every editor and diff.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentLess,
  indentMore,
} from "@codemirror/commands";
import {
  bracketMatching,
  foldGutter,
  foldKeymap,
  indentOnInput,
  indentUnit,
} from "@codemirror/language";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import {
  Compartment,
  EditorState,
  type Extension,
  type StateCommand,
  type Text,
} from "@codemirror/state";
import {
  drawSelection,
  dropCursor,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  rectangularSelection,
} from "@codemirror/view";
import { authorGutter } from "./author-gutter";
import { gitGutter } from "./git-gutter";
import { detectIndent } from "./indentation";
import { theme } from "./theme";

/** The extensions that depend on the file's name or state, and so can change while it is open. */
export const settings = new Compartment();

/** The extensions for any view of text, editable or not. */
export function textView(): Extension {
  const nonce = document.querySelector<HTMLMetaElement>("meta[name=csp-nonce]")?.content ?? "";
  return [
    EditorView.cspNonce.of(nonce),
    // By default a lone CR would split the line, and be saved as LF.
    EditorState.lineSeparator.of("\n"),
    theme,
    lineNumbers(),
    highlightSpecialChars(),
    drawSelection(),
    search({ top: true }),
    keymap.of(searchKeymap),
  ];
}

const insertIndent: StateCommand = (target) => {
  const { state } = target;
  if (state.readOnly || state.selection.ranges.some((range) => !range.empty)) {
    return indentMore(target);
  }
  const insertion = state.replaceSelection(state.facet(indentUnit));
  target.dispatch(state.update(insertion, { scrollIntoView: true, userEvent: "input" }));
  return true;
};

function foldMarker(open: boolean): HTMLElement {
  const marker = document.createElement("span");
  marker.className = open ? "fold-marker open" : "fold-marker";
  return marker;
}

/** The further extensions for an editable view. */
export function editing(path: string, doc: Text): Extension {
  return [
    indentUnit.of(detectIndent(path, doc.iterLines())),
    EditorState.allowMultipleSelections.of(true),
    EditorView.clipboardInputFilter.of((text) => text.replaceAll("\r\n", "\n")),
    history(),
    dropCursor(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    rectangularSelection(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    highlightSelectionMatches({ minSelectionLength: 2 }),
    keymap.of([
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
      ...foldKeymap,
      { key: "Tab", run: insertIndent, shift: indentLess },
    ]),
  ];
}

export function createEditorState(path: string, doc: Text): EditorState {
  return EditorState.create({
    doc,
    extensions: [
      authorGutter,
      textView(),
      gitGutter,
      foldGutter({ markerDOM: foldMarker }),
      settings.of([]),
      editing(path, doc),
    ],
  });
}
