// The frame of the page: side panel, tabs, status bar and overlays.
import { useEffect } from "react";
import { useAttention, useRefetchWhenSnoozeEnds } from "../features/attention/use-attention";
import { CanvasPanes } from "../features/canvases/CanvasPane";
import { EmbeddedPanes } from "../features/ide/EmbeddedPane";
import { ReportUnsaved } from "../features/presence/report-unsaved";
import { baseName } from "../shared/lib/paths";
import { Dialogs } from "../shared/ui/Dialogs";
import { Menus } from "../shared/ui/Menus";
import { Toasts } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { uncoverEditor } from "../shared/workspace/layout";
import { useActiveFile, useActiveTab } from "../shared/workspace/tab-hooks";
import type { EventRouter } from "./event-router";
import { listenForShortcuts } from "./listen-for-shortcuts";
import { Palette } from "./Palette";
import { Rail } from "./Rail";
import { Sidebar } from "./Sidebar";
import { StatusBar } from "./StatusBar";
import { TabPane } from "./TabPane";
import { TabStrip } from "./TabStrip";
import { Welcome } from "./Welcome";
import { WorkspaceBanners } from "./WorkspaceBanners";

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
      <ReportUnsaved />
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
