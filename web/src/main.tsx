// Starts the page: signs in, finds the workspace that the link names, and shows it.
import { hasCode } from "@sidebench/client";
import { HostContext, type Host } from "@sidebench/components";
import { QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { client, logIn } from "./daemon/login";
import { queries } from "./daemon/queries";
import { ChooseWorkspace, SignIn, StartFailed, workspaceLink } from "./shell/StartScreens";
import { Workbench } from "./shell/Workbench";
import "./styles/index.css";
import { reporting } from "./ui/Toasts";
import { Reversal } from "./undo/Reversal";
import { WorkspaceContext } from "./workspace/context";
import { Workspace } from "./workspace/workspace";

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
  // A link alone never opens a folder: that takes a click.
  if (root === undefined || !roots.includes(root)) {
    return <ChooseWorkspace roots={roots} asked={asked} />;
  }
  history.replaceState(null, "", workspaceLink(root));

  const workspace = new Workspace(client.workspace(root));
  const { buffers } = await workspace.api.call("editor::workspace::get", {});
  await workspace.start(buffers.map(({ path }) => path));
  if (runId !== null) workspace.tabs.show({ kind: "run", runId });
  const host: Host = {
    root,
    openFile: (path, line) =>
      reporting(workspace.tabs.open(path, { place: line === undefined ? undefined : { line } })),
    Reversal,
  };
  return (
    <WorkspaceContext value={workspace}>
      <HostContext value={host}>
        <Workbench />
      </HostContext>
    </WorkspaceContext>
  );
}

// A new link pasted into this tab differs only in its code, which alone loads nothing.
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#code=")) location.reload();
});

const screen = await start().catch((error: unknown) =>
  hasCode(error, "unauthenticated") ? <SignIn /> : <StartFailed error={error} />,
);
createRoot(document.getElementById("app") ?? document.body).render(
  <QueryClientProvider client={queries}>{screen}</QueryClientProvider>,
);
