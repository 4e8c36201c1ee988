// The text of one timeline row: its files, author and time, with its buttons.
import type { ChangeGroup, HeadMove } from "@sidebench/client";
import { moveLabel } from "@sidebench/client/display/head-moves";
import { causeOf, reversalVerb } from "@sidebench/client/display/undo";
import { count, readable } from "@sidebench/client/display/words";
import { LineCounts, Time } from "@sidebench/components";
import { ListChecks, Redo2, Rewind, Undo2 } from "lucide-react";
import type { MouseEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { baseName } from "../../shared/lib/paths";
import { IconButton } from "../../shared/ui/IconButton";
import { PathLabel } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { ChangeSize } from "../changes/ChangeSize";
import { undoGroup } from "../undo/actions";
import { pointBeforeGroup, rewindTo } from "./past";

const CAUSES: Partial<Record<ReturnType<typeof causeOf>, string>> = {
  create: "created",
  delete: "deleted",
  move: "moved",
  undo: "undo",
  redo: "redo",
  restore: "restore",
  repair: "repair",
  apply: "applied",
  git: "via git",
  offline: "while Sidebench was off",
};

function namesOf(paths: string[]): string {
  return readable(paths.map(baseName).join(", "));
}

/** Handles a click on a row's button, which must not also choose the row. */
function act(run: () => unknown) {
  return (event: MouseEvent) => {
    event.stopPropagation();
    reportFailure(run());
  };
}

/** A group has only line counts, so a lone change without lines is read for its kept size. */
function GroupSize({ group }: { group: ChangeGroup }) {
  const enabled = group.change_count === 1 && group.added + group.removed === 0;
  const change = useOperation("journal::log", { group_id: group.id, limit: 1 }, { enabled }).data
    ?.changes[0];
  return enabled && change ? <ChangeSize change={change} /> : <LineCounts {...group} />;
}

function RewindButton({ group }: { group: ChangeGroup }) {
  return (
    <IconButton
      icon={Rewind}
      label="Rewind the workspace to just before this (W)"
      tabIndex={-1}
      onClick={act(() => rewindTo(pointBeforeGroup(group)))}
    />
  );
}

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
          <AuthorName author={author} /> {namesOf(paths)}
        </span>
        <span className="row-actions">
          <RewindButton group={group} />
        </span>
        <Time at={at} />
      </div>
    </div>
  );
}

export function Summary({ group }: { group: ChangeGroup }) {
  const workspace = useWorkspace();
  const { author, certainty, change_count: changes, paths, ended_at: at } = group;
  const runId = author.run_id;
  const verb = reversalVerb(group);
  const notes = [CAUSES[causeOf(group)], certainty === "inferred" && "inferred"].filter(Boolean);
  return (
    <div className="summary">
      <div>
        {changes === 1 && paths[0] !== undefined ? (
          <PathLabel path={paths[0]} />
        ) : (
          <span className="path-label clip" title={paths.join("\n")}>
            {count(changes, "change")} <span className="muted">{namesOf(paths)}</span>
          </span>
        )}
        <GroupSize group={group} />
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
            icon={verb === "Redo" ? Redo2 : Undo2}
            label={`${verb} (U)`}
            tabIndex={-1}
            onClick={act(() => undoGroup(workspace, group))}
          />
          <RewindButton group={group} />
        </span>
        <Time at={at} />
      </div>
    </div>
  );
}
