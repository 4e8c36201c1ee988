// Says that a run waits for an answer, unless its transcript is already in sight.
import * as vscode from "vscode";
import { oneLine } from "../display/labels";
import type { Ui } from "../mutations/ui";
import type { ViewContext } from "./view-context";

export function notifyOfRequests({ model, transcripts }: ViewContext, ui: Ui): vscode.Disposable {
  return model.link.onEvent(({ type, data }) => {
    if (type !== "runs::notification" || !["question", "permission"].includes(data.kind)) return;
    const { title, root, run_id: runId } = data;
    if (runId === null || !model.shows(root, runId) || transcripts.isVisible(runId)) return;
    const isWanted = vscode.workspace.getConfiguration("sidebench").get("notifications", true);
    if (!isWanted || !model.link.canUse("steer")) return;
    ui.tell(oneLine(title, 200), { label: "Show", run: () => transcripts.show(runId) });
  });
}
