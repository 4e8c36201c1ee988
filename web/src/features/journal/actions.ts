// Opens a file's history, or the change that wrote one of its lines.
import type { BlameRange } from "@sidebench/client";
import { creditAt } from "../../shared/editor/author-gutter";
import type { OpenFile } from "../../shared/open-files/open-file";
import type { Tabs } from "../../shared/tabs/tabs";
import { toast } from "../../shared/ui/Toasts";

/** Opens a file's history at the change that wrote `lines`, or else at the newest. */
export function showHistory(tabs: Tabs, file: OpenFile, lines?: BlameRange): void {
  const path = file.state.format?.target ?? file.state.path;
  tabs.show({ kind: "history", path, changeId: lines?.change_id ?? undefined });
}

export function showLineChange(tabs: Tabs, file: OpenFile): void {
  const credit = file.state.editor && creditAt(file.state.editor);
  if (credit === "unsaved") toast("This line is yours, and not saved yet.");
  else if (credit?.author) showHistory(tabs, file, credit);
  else toast("This line is older than the journal, or git brought it from a commit.");
}
