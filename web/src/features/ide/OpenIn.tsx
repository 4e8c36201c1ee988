// The button that opens something in the usual editor, with the menu of the others beside it.
import { ChevronDown } from "lucide-react";
import { withShortcut } from "../../shared/lib/shortcuts";
import type { Target } from "../../shared/tabs/editor-frame";
import { below } from "../../shared/ui/Menus";
import { reporting } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation, useRun } from "../../shared/workspace/use-operation";
import { openInUsualEditor, showEditorMenu } from "./actions";
import { canEmbed, chooseEditor } from "./choice";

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
