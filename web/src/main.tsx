// Starts the page: signs in, finds the workspace that the link names, and shows it.
import { hasCode, readAttachment } from "@sidebench/client";
import { HostContext, type Host } from "@sidebench/components";
import { QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { openLinked } from "./features/files/actions";
import { reconnectEmbedded } from "./features/ide/embedded";
import { ReverseRepairButton } from "./features/undo/ReverseRepairButton";
import { reportLateFailures } from "./shared/daemon/late-failures";
import { client, logIn } from "./shared/daemon/login";
import { queries } from "./shared/daemon/queries";
import { restoreAttachments } from "./shared/lib/stored-attachments";
import { workspaceLink } from "./shared/lib/workspace-link";
import { restoreLocalTabs } from "./shared/tabs/stored-tabs";
import { ignoreRepeats } from "./shared/ui/repeats";
import { reportFailure } from "./shared/ui/Toasts";
import { WorkspaceContext } from "./shared/workspace/context";
import { Workspace } from "./shared/workspace/workspace";
import { EventRouter } from "./shell/event-router";
import { ChooseWorkspace, SignIn, StartFailed } from "./shell/StartScreens";
import { Workbench } from "./shell/Workbench";
import "./styles/index.css";

/** Opens the tabs that the daemon lists, those with unsaved text, and those from before a reload. */
async function restoreTabs(workspace: Workspace): Promise<void> {
  const { api, tabs, drafts, canvases } = workspace;
  const { buffers } = await api.call("editor::workspace::get", {});
  const paths = buffers.map(({ path }) => path);
  tabs.restore(paths, await drafts.claim());
  restoreLocalTabs(tabs, api.root);
  reconnectEmbedded(workspace);
  canvases.follow();
}

async function start(): Promise<ReactNode> {
  if (!(await logIn())) return <SignIn />;
  const { workspaces, worktrees } = await client.call("editor::workspace::list", {});
  const roots = workspaces.map(({ root }) => root);
  const link = new URLSearchParams(location.search);
  // A worktree is shown as its run, in the workspace that it is a copy of.
  const worktree = worktrees.find(
    ({ root, main_root }) => root === link.get("root") && roots.includes(main_root),
  );
  const asked = worktree?.main_root ?? link.get("root");
  const runId = link.get("run") ?? worktree?.run_id ?? null;
  const root = asked ?? (roots.length === 1 ? roots[0] : undefined);
  // A link alone must not open a folder, so the user has to click.
  if (root === undefined || !roots.includes(root)) {
    return <ChooseWorkspace roots={roots} asked={asked} />;
  }
  history.replaceState(null, "", workspaceLink(root));

  const workspace = new Workspace(client.workspace(root));
  // Without IndexedDB, attachments last only until a reload.
  await Promise.all([restoreTabs(workspace), restoreAttachments().catch(() => {})]);
  const events = new EventRouter(workspace);
  events.start();
  const kind = link.get("view") === "review" ? "review" : "run";
  if (runId !== null) workspace.tabs.show({ kind, runId });
  const host: Host = {
    root,
    openFile: (...link) => reportFailure(openLinked(workspace.tabs, ...link)),
    readAttachment: (runId, id) => readAttachment(client, runId, id),
    ReverseRepairButton,
  };
  return (
    <WorkspaceContext value={workspace}>
      <HostContext value={host}>
        <Workbench events={events} />
      </HostContext>
    </WorkspaceContext>
  );
}

ignoreRepeats();
reportLateFailures();

// A pasted link that differs only in its code does not reload the page by itself.
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#code=")) location.reload();
});

const screen = await start().catch((error: unknown) =>
  hasCode(error, "unauthenticated") ? <SignIn /> : <StartFailed error={error} />,
);
createRoot(document.getElementById("app") ?? document.body).render(
  <QueryClientProvider client={queries}>{screen}</QueryClientProvider>,
);
