// The frame of the page: side panel, tabs, status bar and overlays.
import { useEffect } from "react";
import { useStore } from "zustand";
import { useAttention, useWaking } from "../attention/use-attention";
import { CanvasPanes } from "../canvases/CanvasPane";
import { listenForShortcuts } from "../commands/commands";
import { Palette } from "../commands/Palette";
import { useDaemonStatus } from "../daemon/use-operation";
import { EmbeddedPanes } from "../ide/EmbeddedPane";
import { useSettled } from "../lib/hooks";
import { baseName } from "../lib/paths";
import { useActiveFile, useActiveTab } from "../tabs/hooks";
import { TabPane } from "../tabs/TabPane";
import { TabStrip } from "../tabs/TabStrip";
import { Banner } from "../ui/Banner";
import { Dialogs } from "../ui/Dialogs";
import { Menus } from "../ui/Menus";
import { reporting, Toasts } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { uncoverEditor } from "./layout";
import { Rail, Sidebar } from "./Sidebar";
import { StatusBar } from "./StatusBar";
import { Welcome } from "./Welcome";

export function Workbench() {
  const workspace = useWorkspace();
  const tab = useActiveTab();

  useWaking();
  useEffect(() => listenForShortcuts(workspace), [workspace]);
  useEffect(
    () => workspace.tabs.store.subscribe(({ focusId }) => focusId !== null && uncoverEditor()),
    [workspace],
  );

  return (
    <div className="workbench">
      <WindowTitle />
      <Rail />
      <Sidebar />
      <main className="main" onPointerDown={uncoverEditor}>
        <WorkspaceBanners />
        <TabStrip />
        {tab ? <TabPane key={tab.id} tab={tab} /> : <Welcome />}
        <EmbeddedPanes />
        <CanvasPanes />
      </main>
      <StatusBar />
      <Palette />
      <Dialogs />
      <Menus />
      <Toasts />
    </div>
  );
}

function WindowTitle() {
  const folder = baseName(useWorkspace().api.root);
  const name = useActiveFile(({ path, dirty }) => (dirty ? "● " : "") + baseName(path));
  const waiting = useAttention().data?.count;
  useEffect(() => {
    const title = [name, folder, "Sidebench"].filter(Boolean).join(" · ");
    document.title = waiting ? `(${waiting}) ${title}` : title;
  }, [name, folder, waiting]);
  return null;
}

/** Longer than a restart of the daemon takes. */
const OUTAGE_MS = 5_000;

function WorkspaceBanners() {
  const { api, status } = useWorkspace();
  const { stream, closed } = useStore(status);
  const open = useDaemonStatus().data?.workspaces.some(({ root }) => root === api.root);
  const lasting = useSettled(stream, OUTAGE_MS) === stream;

  if (stream === "reconnecting" && lasting) {
    return (
      <Banner tone="info">
        The daemon does not answer. If it has stopped, run <code>sidebench open</code> to start it.
      </Banner>
    );
  }
  if (stream === "unauthenticated") {
    return (
      <Banner tone="error">
        This browser is no longer signed in. Run <code>sidebench open</code> to sign in again.
      </Banner>
    );
  }
  if (!closed && open !== false) return null;
  const reopen = () => reporting(api.call("editor::workspace::open", {}));
  return (
    <Banner tone="warning" actions={{ "Open it again": reopen }}>
      This workspace was closed, so the page no longer follows it.
    </Banner>
  );
}
