// One row of the timeline: a save, or all the changes of a burst.
import type { ChangeGroup } from "@sidebench/client";
import { count, fullTime } from "@sidebench/client/display/words";
import { renderChange } from "../changes/ChangesPanel";
import { reporting } from "../ui/Toasts";
import { undoGroup } from "../undo/actions";
import { useWorkspace } from "../workspace/context";
import { ChangeBrowser } from "./ChangeBrowser";
import { useLog } from "./use-lists";

export function GroupPane({ group }: { group: ChangeGroup }) {
  const workspace = useWorkspace();
  const filter = { group_id: group.id };
  // A burst may still have been growing when its row was chosen.
  const changes = Math.max(group.change_count, useLog(filter).rows?.length ?? 0);
  return (
    <>
      {changes > 1 && (
        <header className="pane-header">
          <span className="clip grow">
            {count(changes, "change")} <span className="muted">{fullTime(group.started_at)}</span>
          </span>
          <button className="button" onClick={() => reporting(undoGroup(workspace, group))}>
            {group.cause === "undo" ? "Redo all…" : "Undo all…"}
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
