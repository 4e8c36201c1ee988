// The newest change to each file, with its author.
import type { Change } from "@sidebench/client";
import { isGit } from "@sidebench/client/display/head-moves";
import { shortTime } from "@sidebench/client/display/words";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorStyle } from "../../shared/authors/authors";
import { notesOn } from "../../shared/authors/notes";
import { shortcutLabel } from "../../shared/lib/shortcuts";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { PathLabel } from "../../shared/ui/Text";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { ChangeSize } from "./ChangeSize";

export function ChangesPanel() {
  const { tabs } = useWorkspace();
  const { data, error } = useOperation("editor::changes", {});
  return (
    <>
      <header className="panel-header">
        <h2>Recent changes</h2>
      </header>
      {error && !data && <LoadFailure error={error} />}
      {data?.changes.length === 0 && (
        <p className="empty">
          Nothing has changed yet. Every change on disk appears here with its author. Save a file,
          or start an agent with <kbd>{shortcutLabel("launch")}</kbd>.
        </p>
      )}
      <RowList
        label="Changes"
        rows={data?.changes ?? []}
        rowHeight={46}
        keyOf={(change) => change.path}
        attributesOf={(change) => ({ className: "change", style: authorStyle(change.author) })}
        render={renderChange}
        onChoose={(change, options) => tabs.show({ kind: "change", change }, options)}
        takesPanelFocus
      />
    </>
  );
}

export function renderChange(change: Change) {
  return (
    <>
      <div>
        <PathLabel path={change.path} />
        <ChangeSize change={change} />
      </div>
      <div className="muted">
        <span className="clip grow">
          <AuthorName author={change.author} />{" "}
          {change.cause === "repair" ? "repaired" : change.kind}
          {!isGit(change.author) && notesOn(change)}
        </span>
        <time dateTime={change.at}>{shortTime(change.at)}</time>
      </div>
    </>
  );
}
