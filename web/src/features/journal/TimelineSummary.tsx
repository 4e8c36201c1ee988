// The text of one timeline row: its files, author and time, with its buttons.
import type { ChangeGroup, HeadMove } from "@sidebench/client";
import { moveLabel } from "@sidebench/client/display/head-moves";
import { count } from "@sidebench/client/display/words";
import { LineCounts, Time } from "@sidebench/components";
import { ListChecks, Redo2, Undo2 } from "lucide-react";
import type { MouseEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { baseName } from "../../shared/lib/paths";
import { IconButton } from "../../shared/ui/IconButton";
import { PathLabel } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { undoGroup } from "../undo/actions";

const CAUSES: Partial<Record<ChangeGroup["cause"], string>> = {
  create: "created",
  delete: "deleted",
  move: "moved",
  undo: "undo",
  restore: "restore",
  repair: "repair",
  apply: "applied",
  git: "via git",
  offline: "while Sidebench was off",
};

/** A move of HEAD is nobody's edit, so it has no line counts and no undo. */
export function MoveSummary({ group, move }: { group: ChangeGroup; move: HeadMove }) {
  const { author, paths, ended_at: at } = group;
  return (
    <div className="summary">
      <div>
        <span className="clip" title={moveLabel(move)}>
          {moveLabel(move)}
        </span>
      </div>
      <div className="muted">
        <span className="clip grow" title={paths.join("\n")}>
          <AuthorName author={author} /> {paths.map(baseName).join(", ")}
        </span>
        <Time at={at} />
      </div>
    </div>
  );
}

export function Summary({ group }: { group: ChangeGroup }) {
  const workspace = useWorkspace();
  const { author, certainty, cause, change_count: changes, paths, ended_at: at } = group;
  const runId = author.run_id;
  const notes = [CAUSES[cause], certainty === "inferred" && "inferred"].filter(Boolean);
  const act = (run: () => unknown) => (event: MouseEvent) => {
    event.stopPropagation();
    reportFailure(run());
  };
  return (
    <div className="summary">
      <div>
        {changes === 1 && paths[0] !== undefined ? (
          <PathLabel path={paths[0]} />
        ) : (
          <span className="path-label clip" title={paths.join("\n")}>
            {count(changes, "change")}{" "}
            <span className="muted">{paths.map(baseName).join(", ")}</span>
          </span>
        )}
        <LineCounts {...group} />
      </div>
      <div className="muted">
        <span className="clip grow">
          <AuthorName author={author} /> {notes.join(", ")}
        </span>
        <span className="row-actions">
          {runId && (
            <IconButton
              icon={ListChecks}
              label="Review the run (R)"
              tabIndex={-1}
              onClick={act(() => workspace.tabs.show({ kind: "review", runId }))}
            />
          )}
          <IconButton
            icon={cause === "undo" ? Redo2 : Undo2}
            label={cause === "undo" ? "Redo (U)" : "Undo (U)"}
            tabIndex={-1}
            onClick={act(() => undoGroup(workspace, group))}
          />
        </span>
        <Time at={at} />
      </div>
    </div>
  );
}
