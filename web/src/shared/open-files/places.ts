// Moves the cursor to a place in a file.
import { EditorSelection } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { editsBetween } from "../editor/text";
import type { OpenFile } from "./open-file";

/** A line, counted from 1, and a range in it, in code points from 0. */
export interface Place {
  line: number;
  from?: number;
  to?: number;
  /** The place is counted in the tab's text. Otherwise it is counted in the file on disk. */
  isInTab?: boolean;
}

export function goTo(file: OpenFile, { line, from = 0, to = from, isInTab }: Place): void {
  const text = isInTab ? file.text : (file.lastRead ?? file.text);
  const target = text.line(Math.min(Math.max(line, 1), text.lines));
  const points = Array.from(target.text.slice(0, 2 * to));
  const offset = (column: number) => target.from + points.slice(0, column).join("").length;
  const unsaved = editsBetween(text, file.text);
  const start = unsaved.mapPos(offset(from), 1);
  const selection = EditorSelection.range(start, Math.max(start, unsaved.mapPos(offset(to), -1)));
  const scroll = EditorView.scrollIntoView(selection, { y: "center" });
  file.scroll = scroll;
  file.dispatch({ selection, effects: scroll });
}
