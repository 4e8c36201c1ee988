// One row of the timeline: a save, all the changes of a burst, or a move of git's HEAD.
import type { ChangeGroup } from "@sidebench/client";
import { moveLabel } from "@sidebench/client/display/head-moves";
import { reversalVerb } from "@sidebench/client/display/undo";
import { count, fullTime } from "@sidebench/client/display/words";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { renderChange } from "../changes/ChangesPanel";
import { undoGroup } from "../undo/actions";
import { ChangeBrowser } from "./ChangeBrowser";
import { pointBeforeGroup } from "./past";
import { PointBar } from "./PointBar";
import { useLog, useTimeline } from "./use-lists";

export function GroupPane({ group: opened }: { group: ChangeGroup }) {
  const workspace = useWorkspace();
  // The row may have been credited to git since the tab opened.
  const group = useTimeline().rows?.find(({ id }) => id === opened.id) ?? opened;
  const move = group.head_move;
  const filter = { group_id: group.id };
  // A burst may still have been growing when its row was chosen.
  const changes = Math.max(group.change_count, useLog(filter).rows?.length ?? 0);
  return (
    <>
      <PointBar
        label={`The whole workspace just before ${changes > 1 ? "these changes" : "this change"}`}
        point={pointBeforeGroup(group)}
      />
      {move && (
        <header className="pane-header">
          <span className="clip grow">
            {moveLabel(move)} <span className="muted">{fullTime(group.started_at)}</span>
          </span>
          <span className="muted clip">
            Git brought these from a commit. They are nobody's edit.
          </span>
        </header>
      )}
      {!move && changes > 1 && (
        <header className="pane-header">
          <span className="clip grow">
            {count(changes, "change")} <span className="muted">{fullTime(group.started_at)}</span>
          </span>
          <button className="button" onClick={() => reportFailure(undoGroup(workspace, group))}>
            {reversalVerb(group)} all…
          </button>
        </header>
      )}
      <ChangeBrowser
        key={group.id}
        filter={filter}
        single={changes === 1}
        render={renderChange}
        whenEmpty="The journal no longer holds these changes."
      />
    </>
  );
}
