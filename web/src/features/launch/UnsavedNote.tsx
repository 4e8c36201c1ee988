// Warns that a run uses a definition's saved text, while the user has edited it.
import { fileOf, type DefinitionId } from "@sidebench/client/display/definitions";
import { draftKey, useDraft } from "../../shared/lib/definition-drafts";
import { useWorkspace } from "../../shared/workspace/context";

export function UnsavedNote({ id }: { id: DefinitionId }) {
  const { api, tabs } = useWorkspace();
  const draft = useDraft(draftKey(id, api.root));
  const tab = id.source === "workspace" ? tabs.fileTab(`.sidebench/${fileOf(id)}`) : undefined;
  if (!draft && !tab?.file.state.dirty) return null;
  return (
    <p className="warning-text" role="note">
      Your edits to {id.name} are not saved, so a run uses the text without them.
    </p>
  );
}
