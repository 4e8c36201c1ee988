// The button that opens a run in the default editor, with a menu of the other editors.
import { ChevronDown } from "lucide-react";
import { withShortcut } from "../../shared/lib/shortcuts";
import type { Target } from "../../shared/tabs/editor-frame";
import { pointBelow } from "../../shared/ui/Menus";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation, useRun } from "../../shared/workspace/use-operation";
import { openInDefaultEditor, showEditorMenu } from "./actions";
import { canEmbed, chooseEditor } from "./choice";

export function OpenIn({ target }: { target: Target & { runId: string } }) {
  const workspace = useWorkspace();
  const list = useOperation("ide::list", { run_id: target.runId }).data;
  const run = useRun(target.runId).data;
  const defaultEditor = list && chooseEditor(list, canEmbed(run)).defaultEditor;
  return (
    <span className="split-button">
      {defaultEditor && (
        <button
          className="button"
          title={withShortcut(`Open in ${defaultEditor.name}`, "external")}
          onClick={() => reportFailure(openInDefaultEditor(workspace, target))}
        >
          Open<span className="editor-name"> in {defaultEditor.name}</span>
        </button>
      )}
      <button
        className="button"
        aria-label="Open in…"
        title="Open in…"
        aria-haspopup="menu"
        onClick={(event) => reportFailure(showEditorMenu(workspace, target, pointBelow(event)))}
      >
        {!defaultEditor && "Open in"}
        <ChevronDown size={13} />
      </button>
    </span>
  );
}
