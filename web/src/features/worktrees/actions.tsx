// Applying a run's worktree to the workspace, and discarding it.
import type { Run } from "@sidebench/client";
import { showDialog } from "../../shared/ui/Dialogs";
import { ApplyDialog } from "./ApplyDialog";
import { DiscardDialog } from "./DiscardDialog";

export function showApply(run: Run): void {
  showDialog((close) => <ApplyDialog opened={run} close={close} />);
}

export function showDiscard(run: Run): void {
  showDialog((close) => <DiscardDialog run={run} onApply={() => showApply(run)} close={close} />);
}
