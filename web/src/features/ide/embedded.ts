// Starts, follows and stops the embedded editors that this page has a tab for.
import type { ListedEditor, Run } from "@sidebench/client";
import { openLink } from "../../shared/lib/open-link";
import type { Frame, Target } from "../../shared/tabs/editor-frame";
import type { EmbeddedTab } from "../../shared/tabs/tab-kinds";
import type { Tabs } from "../../shared/tabs/tabs";
import { ask } from "../../shared/ui/Dialogs";
import type { Workspace } from "../../shared/workspace/workspace";
import { onHost } from "./choice";

type EditorId = ListedEditor["id"];
/** The run whose editor it is, or none for the workspace's. */
type Owner = Run["id"] | undefined;

/** A run without a worktree shares the workspace's editor. */
export function ownerOf(run: Run | undefined): Owner {
  return run?.worktree ? run.id : undefined;
}

function embeddedTabs(tabs: Tabs): EmbeddedTab[] {
  return tabs.all.filter((tab) => tab.kind === "embedded");
}

function tabOf(tabs: Tabs, owner: Owner): EmbeddedTab | undefined {
  return embeddedTabs(tabs).find(({ runId }) => runId === owner);
}

/** Replaces a tab's frame, unless the tab has closed or has a newer frame. */
function replaceFrame(tabs: Tabs, old: Frame, frame: Frame): void {
  const tab = embeddedTabs(tabs).find((tab) => tab.frame === old);
  if (tab) tabs.update({ ...tab, frame });
}

async function linkTo({ api }: Workspace, editorId: EditorId, { runId, path, line }: Target) {
  const { url } = await api.call("ide::open", { editor_id: editorId, run_id: runId, path, line });
  if (url === null) throw new Error("The daemon gave no address for the embedded editor.");
  return onHost(url, location.hostname);
}

/** Shows the tab of `owner`'s editor. A running editor is reloaded only to open a file. */
export async function showEmbedded(
  workspace: Workspace,
  editorId: EditorId,
  owner: Owner,
  target: Target,
) {
  const tab = tabOf(workspace.tabs, owner);
  const isUp = tab?.frame.state === "running" || tab?.frame.state === "starting";
  if (isUp && target.path === undefined) workspace.tabs.activate(tab);
  else await load(workspace, editorId, owner, target);
}

/**
 * Reloads the editor. The target file is sent again only after a failure, since VS Code remembers
 * what is open.
 */
export function reload(workspace: Workspace, { editorId, runId, target, frame }: EmbeddedTab) {
  return load(workspace, editorId, runId, frame.state === "failed" ? target : { runId });
}

async function load(workspace: Workspace, editorId: EditorId, owner: Owner, target: Target) {
  const { tabs } = workspace;
  const navigation = tabOf(tabs, owner)?.frame.navigation;
  const starting: Frame = { state: "starting", navigation };
  tabs.show({ kind: "embedded", editorId, runId: owner, target, frame: starting });
  const frame = await linkTo(workspace, editorId, target).then<Frame, Frame>(
    (url) => ({ state: "running", navigation: { url } }),
    (error: unknown) => ({ state: "failed", navigation, error }),
  );
  replaceFrame(tabs, starting, frame);
}

async function isRunning({ api }: Workspace, { editorId, runId }: EmbeddedTab): Promise<boolean> {
  const { editors } = await api.call("ide::list", { run_id: runId });
  return editors.some(({ id, running }) => id === editorId && running);
}

/** Fills the tabs that a reload brought back. An editor that has stopped is not started unasked. */
export function reconnectEmbedded(workspace: Workspace): void {
  async function frameOf(tab: EmbeddedTab): Promise<Frame> {
    try {
      if (!(await isRunning(workspace, tab))) return { state: "stopped" };
      const url = await linkTo(workspace, tab.editorId, tab.target);
      return { state: "running", navigation: { url } };
    } catch (error) {
      return { state: "failed", error };
    }
  }
  for (const tab of embeddedTabs(workspace.tabs)) {
    void frameOf(tab).then((frame) => replaceFrame(workspace.tabs, tab.frame, frame));
  }
}

export async function openInBrowserTab(workspace: Workspace, { editorId, runId }: EmbeddedTab) {
  openLink(await linkTo(workspace, editorId, { runId }));
}

export async function stopEmbedded({ api, tabs }: Workspace, owner: Owner): Promise<void> {
  const answer = await ask({
    title: "Stop the embedded VS Code?",
    detail: "Its terminals end with it, in every browser tab. Save your files there first.",
    choices: ["Stop"],
    danger: "Stop",
  });
  if (!answer) return;
  await api.call("ide::stop", { run_id: owner });
  const tab = tabOf(tabs, owner);
  if (tab) tabs.update({ ...tab, frame: { state: "stopped" } });
}

/** Marks the tab of each editor that has stopped. */
export function followEmbedded(workspace: Workspace): void {
  for (const tab of embeddedTabs(workspace.tabs)) {
    const { frame } = tab;
    if (frame.state !== "running") continue;
    isRunning(workspace, tab).then(
      (running) => running || replaceFrame(workspace.tabs, frame, { ...frame, state: "stopped" }),
      // If this fails, the next connection asks again.
      () => {},
    );
  }
}
