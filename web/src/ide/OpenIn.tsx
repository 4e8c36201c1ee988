// The button that opens something in the usual editor, with the menu of the others beside it.
import { ChevronDown } from "lucide-react";
import { withShortcut } from "../commands/shortcuts";
import { useOperation, useRun } from "../daemon/use-operation";
import { below } from "../ui/Menus";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { openInUsualEditor, showEditorMenu } from "./actions";
import { canEmbed, chooseEditor } from "./choice";
import type { Target } from "./frame";

export function OpenIn({ target }: { target: Target & { runId: string } }) {
  const workspace = useWorkspace();
  const list = useOperation("ide::list", { run_id: target.runId }).data;
  const run = useRun(target.runId).data;
  const usual = list && chooseEditor(list, canEmbed(run)).usual;
  return (
    <span className="split-button">
      {usual && (
        <button
          className="button"
          title={withShortcut(`Open in ${usual.name}`, "external")}
          onClick={() => reporting(openInUsualEditor(workspace, target))}
        >
          Open<span className="editor-name"> in {usual.name}</span>
        </button>
      )}
      <button
        className="button"
        aria-label="Open in…"
        title="Open in…"
        aria-haspopup="menu"
        onClick={(event) => reporting(showEditorMenu(workspace, target, below(event)))}
      >
        {!usual && "Open in"}
        <ChevronDown size={13} />
      </button>
    </span>
  );
}
