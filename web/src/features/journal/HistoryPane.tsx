// Every recorded change to one file, through its moves.
import type { Change } from "@sidebench/client";
import { isGit } from "@sidebench/client/display/head-moves";
import { causeOf } from "@sidebench/client/display/undo";
import { Time } from "@sidebench/components";
import { AuthorName } from "../../shared/authors/AuthorName";
import { notesOn } from "../../shared/authors/notes";
import { ChangeSize } from "../changes/ChangeSize";
import { ChangeBrowser } from "./ChangeBrowser";
import { pointBeforeChange } from "./past";
import { PointBar } from "./PointBar";

export function HistoryPane({ path, changeId }: { path: string; changeId?: number }) {
  return (
    <ChangeBrowser
      key={`${changeId}:${path}`}
      filter={{ path }}
      startAt={changeId}
      render={renderChange}
      renderBar={(change) => (
        <PointBar
          label="This file just before this change"
          point={pointBeforeChange(change, path)}
        />
      )}
      whenEmpty="The journal has no change to this file. Save it, and its history starts here. A file that git ignores is recorded only when it is changed through Sidebench, or when a run deletes or overwrites it."
    />
  );
}

function actionLabel(change: Change): string {
  const { author, kind, from, cause, head_move: move } = change;
  if (move && isGit(author)) return move.summary;
  const verb = ["undo", "restore", "repair", "apply"].includes(cause) ? causeOf(change) : kind;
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
        <ChangeSize change={change} />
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
