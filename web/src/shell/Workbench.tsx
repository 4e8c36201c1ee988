// The frame of the page: side panel, tabs, status bar and overlays.
import { useEffect } from "react";
import { useStore } from "zustand";
import { useAttention, useRefetchWhenSnoozeEnds } from "../features/attention/use-attention";
import { CanvasPanes } from "../features/canvases/CanvasPane";
import { EmbeddedPanes } from "../features/ide/EmbeddedPane";
import { useDebounced } from "../shared/lib/hooks";
import { baseName } from "../shared/lib/paths";
import { Banner } from "../shared/ui/Banner";
import { Dialogs } from "../shared/ui/Dialogs";
import { Menus } from "../shared/ui/Menus";
import { reportFailure, Toasts } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { uncoverEditor } from "../shared/workspace/layout";
import { useActiveFile, useActiveTab } from "../shared/workspace/tab-hooks";
import { useDaemonStatus } from "../shared/workspace/use-operation";
import type { EventRouter } from "./event-router";
import { listenForShortcuts } from "./listen-for-shortcuts";
import { Palette } from "./Palette";
import { Rail, Sidebar } from "./Sidebar";
import { StatusBar } from "./StatusBar";
import { TabPane } from "./TabPane";
import { TabStrip } from "./TabStrip";
import { Welcome } from "./Welcome";

export function Workbench({ events }: { events: EventRouter }) {
  const workspace = useWorkspace();
  const tab = useActiveTab();

  useRefetchWhenSnoozeEnds();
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
        <WorkspaceBanners events={events} />
        <TabStrip />
        {tab ? <TabPane key={tab.id} tab={tab} /> : <Welcome />}
        <EmbeddedPanes />
        <CanvasPanes />
      </main>
      <StatusBar events={events} />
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

function WorkspaceBanners({ events }: { events: EventRouter }) {
  const { api } = useWorkspace();
  const { stream, closed } = useStore(events.status);
  const open = useDaemonStatus().data?.workspaces.some(({ root }) => root === api.root);
  const lasting = useDebounced(stream, OUTAGE_MS) === stream;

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
  const reopen = () => reportFailure(api.call("editor::workspace::open", {}));
  return (
    <Banner tone="warning" actions={{ "Open it again": reopen }}>
      This workspace was closed, so the page no longer follows it.
    </Banner>
  );
}
