// Says who wrote the line that the cursor is on, and leads to that change.
import type { LineCommit } from "@sidebench/client";
import { whyCredited } from "@sidebench/client/display/basis";
import { shortSha } from "@sidebench/client/display/commits";
import { commitLabel, dateOf } from "@sidebench/client/display/why";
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
  if (!credit || credit === "unsaved") return null;
  if (!credit.author || !credit.at) return credit.commit && <CommitOfLine commit={credit.commit} />;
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

function CommitOfLine({ commit }: { commit: LineCommit }) {
  const { sha, author, agent, at, summary } = commit;
  return (
    <span className="muted clip" title={`${commitLabel(commit)}\n${summary}`}>
      Line by {agent ?? author} · {dateOf(at)} · <code>{shortSha(sha)}</code> {summary}
    </span>
  );
}
