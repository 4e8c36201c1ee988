// Creates, saves, renames, rolls back and deletes definitions, with their confirmations and notices.
import { addressOf, type DefinitionId, type Kind } from "@sidebench/client/display/definitions";
import { ask, showDialog } from "../../shared/ui/Dialogs";
import { toast, toastWithAction } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { NewDefinitionDialog } from "./NewDefinitionDialog";
import { RenameDialog } from "./RenameDialog";
import { scheduleWarning } from "./schedule-warning";
import type { Editing } from "./use-editing";

export function showNewDefinition(kind: Kind = "playbook"): void {
  showDialog((close) => <NewDefinitionDialog initial={kind} close={close} />);
}

export function showRename(id: DefinitionId, version: number | null): void {
  showDialog((close) => <RenameDialog id={id} version={version} close={close} />);
}

/** Submits the visible save form, which holds the message and shows the outcome. */
export function saveDefinition(): void {
  document.querySelector<HTMLFormElement>(".save-bar")?.requestSubmit();
}

export async function customise({ api, tabs }: Workspace, id: DefinitionId, content: string) {
  const { kind, name } = id;
  const message = "Copied from the built-in one";
  await api.client.call("definitions::save", { kind, name, content, message, expected_version: 0 });
  tabs.show({ kind: "definition", definition: { kind, name, source: "home" } });
}

export async function rollBack(
  { api }: Workspace,
  id: DefinitionId,
  version: number,
  current: number | null,
) {
  const request = { ...addressOf(id, api.root), version, expected_version: current ?? 0 };
  const saved = await api.client.call("definitions::rollback", request);
  toast(`Version ${saved.version} of ${id.name} has the text of version ${version}.`);
}

/** Deletes a definition without asking, since its versions are kept, unless a schedule needs it. */
export async function deleteDefinition(
  workspace: Workspace,
  id: DefinitionId,
  current: number | null,
) {
  const { client, root } = workspace.api;
  const detail = await scheduleWarning(workspace.api, id);
  const title = `Delete ${id.name}?`;
  if (detail && !(await ask({ title, detail, choices: ["Delete"], danger: "Delete" }))) return;
  const { version } = await client.call("definitions::delete", {
    ...addressOf(id, root),
    expected_version: current,
  });
  toastWithAction(`Deleted ${id.name}.`, {
    label: "Undo",
    run: () => rollBack(workspace, id, version, null),
  });
}

export async function discardDraft(
  { tabs }: Workspace,
  { name }: DefinitionId,
  editing: Editing,
): Promise<void> {
  const answer = await ask({
    title: `Discard your unsaved edits to ${name}?`,
    detail: "Only saved text has versions, so they cannot be brought back.",
    choices: ["Discard"],
    danger: "Discard",
  });
  if (!answer) return;
  editing.discard();
  // The tab closes if the definition was never saved, because nothing is left to show.
  if (editing.savedText === null && tabs.active?.kind === "definition") {
    await tabs.close(tabs.active);
  }
}
