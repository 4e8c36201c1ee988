// Starts, follows and stops the embedded editors that this page has a tab for.
import type { ListedEditor, Run } from "@sidebench/client";
import type { EmbeddedTab, Tabs } from "../tabs/tabs";
import { ask } from "../ui/Dialogs";
import type { Workspace } from "../workspace/workspace";
import { onHost } from "./choice";

/** What an editor is to show: a run's files or else the workspace's, and perhaps one line of them. */
export interface Target {
  runId?: string;
  path?: string;
  line?: number;
}

export type Frame =
  | { state: "starting" | "stopped" }
  | { state: "running"; url: string }
  | { state: "failed"; error: unknown };

type EditorId = ListedEditor["id"];

/** A run without a worktree shares the workspace's editor. */
export function ownerOf(run: Run | undefined): Run["id"] | undefined {
  return run?.worktree ? run.id : undefined;
}

function embeddedTabs(tabs: Tabs): EmbeddedTab[] {
  return tabs.all.filter((tab) => tab.kind === "embedded");
}

/** An answer about a frame is dropped once the tab has closed, or has a newer frame. */
function replaceFrame(tabs: Tabs, old: Frame, frame: Frame): void {
  const tab = embeddedTabs(tabs).find((tab) => tab.frame === old);
  if (tab) tabs.revise({ ...tab, frame });
}

async function linkTo({ api }: Workspace, editorId: EditorId, { runId, path, line }: Target) {
  const { url } = await api.call("ide::open", { editor_id: editorId, run_id: runId, path, line });
  if (url === null) throw new Error("The daemon gave no address for the embedded editor.");
  return onHost(url, location.hostname);
}

/** Shows the tab of `owner`'s editor. One that is showing already loads again only for a file. */
export async function showEmbedded(
  workspace: Workspace,
  editorId: EditorId,
  owner: Run["id"] | undefined,
  target: Target,
): Promise<void> {
  const tab = embeddedTabs(workspace.tabs).find(({ runId }) => runId === owner);
  const isUp = tab?.frame.state === "running" || tab?.frame.state === "starting";
  if (isUp && target.path === undefined) workspace.tabs.activate(tab);
  else await load(workspace, { editorId, runId: owner }, target);
}

export async function load(
  workspace: Workspace,
  { editorId, runId }: Pick<EmbeddedTab, "editorId" | "runId">,
  target: Target = { runId },
): Promise<void> {
  const starting: Frame = { state: "starting" };
  workspace.tabs.show({ kind: "embedded", editorId, runId, target, frame: starting });
  const frame = await linkTo(workspace, editorId, target).then<Frame, Frame>(
    (url) => ({ state: "running", url }),
    (error: unknown) => ({ state: "failed", error }),
  );
  replaceFrame(workspace.tabs, starting, frame);
}

/** The other window must get no handle on this one, which holds the token. */
export function openLink(url: string): void {
  open(url, "_blank", "noopener,noreferrer");
}

export async function openInBrowserTab(workspace: Workspace, { editorId, runId }: EmbeddedTab) {
  openLink(await linkTo(workspace, editorId, { runId }));
}

export async function stopEmbedded({ api }: Workspace, runId: string | undefined): Promise<void> {
  const answer = await ask({
    title: "Stop the embedded VS Code?",
    detail: "Its terminals end with it, in every browser tab. Save your files there first.",
    choices: ["Stop"],
    danger: "Stop",
  });
  if (answer) await api.call("ide::stop", { run_id: runId });
}

/** Takes down the frame of each editor that has stopped. */
export function followEmbedded({ api, tabs }: Workspace): void {
  for (const { runId, editorId, frame } of embeddedTabs(tabs)) {
    if (frame.state !== "running") continue;
    api.call("ide::list", { run_id: runId }).then(
      ({ editors }) => {
        const running = editors.some((editor) => editor.id === editorId && editor.running);
        if (!running) replaceFrame(tabs, frame, { state: "stopped" });
      },
      // A frame may hold unsaved text, so no answer is no reason to take it down.
      () => {},
    );
  }
}
