// Adds the lines that are selected in the editor to a prompt: a new run's, or a run's follow-up.
import { withAdded, type LineSelection, type Run } from "@sidebench/client";
import { linesLabel, selectionRefusal } from "@sidebench/client/display/attachments";
import { canResume, nameOfRun, RUN_STATES } from "@sidebench/client/display/runs";
import { updateStoredDraft } from "../../shared/lib/stored-draft";
import type { OpenFile } from "../../shared/open-files/open-file";
import { openMenu, type Point } from "../../shared/ui/Menus";
import { toast } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { showLaunch } from "../launch/actions";
import { launchDraftKey } from "../launch/use-launch-draft";
import { followUpKey } from "./actions";

export const QUOTE_TITLE = "Add the selected lines to a prompt…";

const MAX_RUNS = 8;

/** The whole lines that the selection touches, saved or not. Without one, the cursor's line. */
function selectedLines({ view, text, state }: OpenFile): LineSelection | null {
  if (!view) return null;
  const { from, to } = view.state.selection.main;
  const first = text.lineAt(from);
  // A selection that ends at the start of a line has nothing of that line.
  const last = text.lineAt(Math.max(from, to - 1));
  return {
    path: state.format?.target ?? state.path,
    start: first.number,
    end: last.number,
    text: text.sliceString(first.from, last.to),
  };
}

export async function quoteSelection({ api, tabs }: Workspace, file: OpenFile, at?: Point) {
  const selection = selectedLines(file);
  if (!selection) return toast("Select some lines in the editor first.");
  const refusal = selectionRefusal(selection);
  if (refusal) return toast(refusal, "error");
  const addTo = (key: string) =>
    updateStoredDraft(key, (draft) => withAdded(draft, { selections: [selection] }));

  function toNewRun() {
    addTo(launchDraftKey(api.root));
    showLaunch();
  }

  function toRun({ id }: Run) {
    addTo(followUpKey(id));
    tabs.show({ kind: "run", runId: id });
  }

  const { runs } = await api.call("runs::list", { limit: 40 });
  const followUps = runs
    .filter(canResume)
    .slice(0, MAX_RUNS)
    .map((run) => ({
      label: `${nameOfRun(run)}: ${run.title}`,
      keys: RUN_STATES[run.status],
      run: () => toRun(run),
    }));
  openMenu({
    ...at,
    title: `Add ${linesLabel(selection)} to`,
    width: 380,
    items: [
      ...followUps,
      { label: "A new run", separatorAbove: followUps.length > 0, run: toNewRun },
    ],
  });
}
