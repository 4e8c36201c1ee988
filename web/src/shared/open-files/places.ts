// Moves the cursor to a place in a file.
import { EditorSelection } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { OpenFile } from "./open-file";

/** A line, counted from 1, and a range in it, in UTF-16 units from 0. */
export interface Place {
  line: number;
  from?: number;
  to?: number;
}

export function goTo(file: OpenFile, { line, from = 0, to = from }: Place): void {
  const { text } = file;
  const target = text.line(Math.min(Math.max(line, 1), text.lines));
  const offset = (column: number) => Math.min(target.from + column, target.to);
  const selection = EditorSelection.range(offset(from), offset(to));
  const scroll = EditorView.scrollIntoView(selection, { y: "center" });
  file.scroll = scroll;
  file.dispatch({ selection, effects: scroll });
}
