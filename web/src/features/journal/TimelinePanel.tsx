// Everything that happened in the workspace, newest first, with a lane for each author.
import type { ChangeGroup } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { useMemo, type KeyboardEvent } from "react";
import { authorStyle } from "../../shared/authors/authors";
import { isUnmodifiedKey } from "../../shared/lib/keys";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { undoGroup } from "../undo/actions";
import { laneKey, lanesOf, type Lane } from "./lanes";
import { pointBeforeGroup, rewindTo } from "./past";
import { MoveSummary, Summary } from "./TimelineSummary";
import { useTimeline } from "./use-lists";

export function TimelinePanel() {
  const workspace = useWorkspace();
  const { tabs } = workspace;
  const { rows: groups, error, loadMore } = useTimeline();
  const lanes = useMemo(() => lanesOf(groups?.map(({ author }) => author) ?? []), [groups]);
  const rows = useMemo(() => groups?.map((group, row) => ({ group, row })) ?? [], [groups]);

  function onKey({ group }: { group: ChangeGroup }, event: KeyboardEvent) {
    if (!isUnmodifiedKey(event)) return;
    const runId = group.author.run_id;
    if (event.key === "u") reportFailure(undoGroup(workspace, group));
    else if (event.key === "r" && runId) tabs.show({ kind: "review", runId });
    else if (event.key === "b") tabs.show({ kind: "past", point: pointBeforeGroup(group) });
    else if (event.key === "w") rewindTo(pointBeforeGroup(group));
    else return;
    event.preventDefault();
  }

  return (
    <>
      <header className="panel-header">
        <h2>Timeline</h2>
      </header>
      {error && <LoadFailure error={error} />}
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
        const key = laneKey(author);
        const runId = author.run_id;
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
