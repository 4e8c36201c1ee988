// Every recorded change to one file, through its moves.
import type { Change } from "@sidebench/client";
import { fullTime, shortTime } from "@sidebench/client/display/words";
import { AuthorName } from "../changes/AuthorName";
import { LineCounts } from "../changes/LineCounts";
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

function renderChange(change: Change) {
  const { author, kind, from, cause, certainty, at } = change;
  return (
    <>
      <div>
        <span className="clip grow">
          <AuthorName author={author} />
        </span>
        <LineCounts {...change} />
      </div>
      <div className="muted">
        <span className="clip grow">
          {["undo", "restore", "repair", "apply"].includes(cause) ? cause : kind}
          {from && ` from ${from}`}
          {certainty === "inferred" && " (inferred)"}
        </span>
        <time dateTime={at} title={fullTime(at)}>
          {shortTime(at)}
        </time>
      </div>
    </>
  );
}
