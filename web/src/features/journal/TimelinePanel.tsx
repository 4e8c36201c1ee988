// Everything that happened in the workspace, newest first, with a lane for each author.
import type { ChangeGroup, HeadMove } from "@sidebench/client";
import { moveLabel } from "@sidebench/client/display/head-moves";
import { count, explain } from "@sidebench/client/display/words";
import { LineCounts, Time } from "@sidebench/components";
import { ListChecks, Redo2, Undo2 } from "lucide-react";
import { useMemo, type KeyboardEvent, type MouseEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorLabel, authorStyle } from "../../shared/authors/authors";
import { baseName } from "../../shared/lib/paths";
import { IconButton } from "../../shared/ui/IconButton";
import { RowList } from "../../shared/ui/RowList";
import { PathLabel } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { undoGroup } from "../undo/actions";
import { laneKey, lanesOf, type Lane } from "./lanes";
import { useTimeline } from "./use-lists";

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

export function TimelinePanel() {
  const workspace = useWorkspace();
  const { tabs } = workspace;
  const { rows: groups, error, loadMore } = useTimeline();
  const lanes = useMemo(() => lanesOf(groups?.map(({ author }) => author) ?? []), [groups]);
  const rows = useMemo(() => groups?.map((group, row) => ({ group, row })) ?? [], [groups]);

  function onKey({ group }: { group: ChangeGroup }, event: KeyboardEvent) {
    const runId = group.author.run_id;
    if (event.key === "u") reportFailure(undoGroup(workspace, group));
    else if (event.key === "r" && runId) tabs.show({ kind: "review", runId });
    else return;
    event.preventDefault();
  }

  return (
    <>
      <header className="panel-header">
        <h2>Timeline</h2>
      </header>
      {error && <p className="empty">{explain(error)}</p>}
      {groups?.length === 0 && (
        <p className="empty">
          Nothing has changed yet. Save a file, or run any command as{" "}
          <code>sidebench exec -- COMMAND</code>, and it appears here, ready to review or undo.
        </p>
      )}
      <Legend lanes={lanes} />
      <RowList
        label="Timeline"
        rows={rows}
        rowHeight={46}
        keyOf={({ group }) => String(group.id)}
        attributesOf={() => ({ className: "moment" })}
        render={({ group, row }) => (
          <>
            <Lanes lanes={lanes} row={row} own={laneKey(group.author)} mark={markOf(group)} />
            {group.head_move ? (
              <MoveSummary group={group} move={group.head_move} />
            ) : (
              <Summary group={group} />
            )}
          </>
        )}
        onChoose={({ group }, options) => tabs.show({ kind: "group", group }, options)}
        onKey={onKey}
        onEnd={loadMore}
        takesPanelFocus
      />
    </>
  );
}

function Legend({ lanes }: { lanes: Lane[] }) {
  const { tabs } = useWorkspace();
  return (
    <div className="legend" role="group" aria-label="Authors">
      {lanes.map(({ author }) => {
        const [key, runId] = [laneKey(author), author.run_id];
        return author.kind === "run" && runId ? (
          <button
            key={key}
            className="clip"
            style={authorStyle(author)}
            title="Review this agent's latest run"
            onClick={() => tabs.show({ kind: "review", runId })}
          >
            {authorLabel(author)}
          </button>
        ) : (
          <span key={key} className="clip" style={authorStyle(author)}>
            {author.kind === "ambiguous" ? "Unclear" : authorLabel(author)}
          </span>
        );
      })}
    </div>
  );
}

function markOf({ head_move, change_count }: ChangeGroup): string {
  if (head_move) return "dot head-move";
  return change_count > 1 ? "dot burst" : "dot";
}

function Lanes(props: { lanes: Lane[]; row: number; own: string; mark: string }) {
  const { lanes, row, own, mark } = props;
  return (
    <span className="lanes" aria-hidden>
      {lanes.map(({ author, first, last }) => {
        const key = laneKey(author);
        const parts = [
          first < row && row <= last && "up",
          first <= row && row < last && "down",
          key === own && mark,
        ];
        const className = parts.filter(Boolean).join(" ");
        return <span key={key} className={className} style={authorStyle(author)} />;
      })}
    </span>
  );
}

/** A move of HEAD is nobody's edit, so it has no line counts and no undo. */
function MoveSummary({ group, move }: { group: ChangeGroup; move: HeadMove }) {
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

function Summary({ group }: { group: ChangeGroup }) {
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
