// Opening a run or the workspace in an editor, and the menu that chooses one.
import type { ListedEditor, Run } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { openLink } from "../../shared/lib/open-link";
import type { Target } from "../../shared/tabs/editor-frame";
import { openMenu, type MenuItem, type Point } from "../../shared/ui/Menus";
import { toast } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { canEmbed, chooseEditor } from "./choice";
import { ownerOf, showEmbedded, stopEmbedded } from "./embedded";

const NO_EDITOR = "No editor can open this. Put one on the PATH, or name one in config.toml.";

/** Reads the editors without the cache, because no event reports a newly installed one. */
async function loadEditorChoice({ api }: Workspace, { runId }: Target) {
  const [list, run] = await Promise.all([
    api.call("ide::list", { run_id: runId }),
    runId === undefined ? undefined : api.client.call("runs::get", { run_id: runId }),
  ]);
  return { run, ...chooseEditor(list, runId === undefined || canEmbed(run)) };
}

async function openIn(workspace: Workspace, editor: ListedEditor, target: Target, run?: Run) {
  if (editor.kind === "embedded") return showEmbedded(workspace, editor.id, ownerOf(run), target);
  const { runId: run_id, path, line } = target;
  const { url } = await workspace.api.call("ide::open", {
    editor_id: editor.id,
    run_id,
    path,
    line,
  });
  if (url === null) toast(`Opened in ${editor.name}.`);
  else openLink(url);
}

export async function openInDefaultEditor(workspace: Workspace, target: Target): Promise<void> {
  const { defaultEditor, run } = await loadEditorChoice(workspace, target);
  if (defaultEditor) await openIn(workspace, defaultEditor, target, run);
  else toast(NO_EDITOR, "error");
}

export async function showEditorMenu(workspace: Workspace, target: Target, at?: Point) {
  const { run, offered, defaultEditor, unusableDefault } = await loadEditorChoice(
    workspace,
    target,
  );
  const items: MenuItem[] = offered.map((editor) => ({
    label: editor.name,
    keys: stateOf(editor, editor === defaultEditor && !unusableDefault),
    run: () => openIn(workspace, editor, target, run),
  }));
  items.push({
    label: "Choose the default…",
    separatorAbove: items.length > 0,
    run: () => showDefaultMenu(workspace, at),
  });
  if (offered.some(({ running }) => running)) {
    items.push({
      label: "Stop the embedded VS Code…",
      run: () => stopEmbedded(workspace, ownerOf(run)),
    });
  }
  const note = offered.length === 0 ? NO_EDITOR : unusableDefault && whyUnusable(unusableDefault);
  openMenu({ ...at, title: titleOf(target), items, note, width: 320 });
}

function titleOf({ runId, path }: Target): string {
  if (path !== undefined) return "Open this file in";
  return runId === undefined ? "Open the workspace in" : "Open this run in";
}

function stateOf({ installed, running }: ListedEditor, isDefault: boolean): string {
  const states = [running ? "running" : !installed && "not installed", isDefault && "default"];
  return states.filter(Boolean).join(", ");
}

function whyUnusable({ reason }: ListedEditor): string {
  return sentence(`Your default editor cannot open this${reason ? `: ${reason}` : ""}`);
}

/**
 * Lets the user choose the default editor. It applies to every run, so the workspace's editors are
 * listed.
 */
export async function showDefaultMenu({ api }: Workspace, at?: Point): Promise<void> {
  const list = await api.call("ide::list", {});
  const items = list.editors.map((editor) => ({
    label: editor.name,
    keys: stateOf({ ...editor, running: false }, editor.id === (list.preferred ?? list.default)),
    run: async () => {
      await api.call("ide::set-default", { editor_id: editor.id });
      toast(`${editor.name} is your default editor.`);
    },
  }));
  openMenu({ ...at, title: "Default editor", items, width: 320 });
}
