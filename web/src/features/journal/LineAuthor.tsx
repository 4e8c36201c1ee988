// Says who wrote the line that the cursor is on, and leads to that change.
import { whyCredited } from "@sidebench/client/display/basis";
import { shortTime } from "@sidebench/client/display/words";
import { useStore } from "zustand";
import { AuthorName } from "../../shared/authors/AuthorName";
import { creditAt } from "../../shared/editor/author-gutter";
import { withShortcut } from "../../shared/lib/shortcuts";
import type { OpenFile } from "../../shared/open-files/open-file";
import { useWorkspace } from "../../shared/workspace/context";
import { showHistory } from "./actions";

export function LineAuthor({ file }: { file: OpenFile }) {
  const { tabs } = useWorkspace();
  const credit = useStore(file.store, ({ editor }) => editor && creditAt(editor));
  if (!credit || credit === "unsaved" || !credit.author || !credit.at) return null;
  const action = withShortcut("Show the change that wrote this line", "blame");
  return (
    <button
      className="muted clip"
      title={[whyCredited(credit), action].filter(Boolean).join("\n")}
      onClick={() => showHistory(tabs, file, credit)}
    >
      Line by <AuthorName author={credit.author} />
      {credit.certainty === "inferred" && " (inferred)"} · {shortTime(credit.at)}
    </button>
  );
}
