// Every recorded change to one file, through its moves.
import type { Change } from "@sidebench/client";
import { isGit } from "@sidebench/client/display/head-moves";
import { LineCounts, Time } from "@sidebench/components";
import { AuthorName } from "../../shared/authors/AuthorName";
import { notesOn } from "../../shared/authors/notes";
import { ChangeBrowser } from "./ChangeBrowser";

export function HistoryPane({ path, changeId }: { path: string; changeId?: number }) {
  return (
    <ChangeBrowser
      key={`${changeId}:${path}`}
      filter={{ path }}
      startAt={changeId}
      render={renderChange}
      whenEmpty="The journal has no change to this file. Save it, and its history starts here. Files that git ignores are recorded only when saved through Sidebench."
    />
  );
}

function actionLabel(change: Change): string {
  const { author, kind, from, cause, head_move: move } = change;
  if (move && isGit(author)) return move.summary;
  const verb = ["undo", "restore", "repair", "apply"].includes(cause) ? cause : kind;
  return `${verb}${from ? ` from ${from}` : ""}${notesOn(change)}`;
}

function renderChange(change: Change) {
  const { author, at } = change;
  const action = actionLabel(change);
  return (
    <>
      <div>
        <span className="clip grow">
          <AuthorName author={author} />
        </span>
        <LineCounts {...change} />
      </div>
      <div className="muted">
        <span className="clip grow" title={action}>
          {action}
        </span>
        <Time at={at} />
      </div>
    </>
  );
}
