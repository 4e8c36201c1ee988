// A canvas instance's tab. Its pane stays mounted behind other tabs, because a remounted frame
// reloads.
import type { CanvasInstance, Problem } from "@sidebench/client";
import { LoaderCircle } from "lucide-react";
import { useEffect, useRef } from "react";
import { useStore } from "zustand";
import { openLink } from "../../shared/lib/open-link";
import type { CanvasTab } from "../../shared/tabs/tab-kinds";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useAttention } from "../attention/use-attention";
import { openCanvas, showLogs, useIsStarting } from "./actions";
import { placementOf } from "./address";
import { CanvasFrame } from "./CanvasFrame";
import { CanvasHeader } from "./CanvasHeader";
import { Fault } from "./Fault";
import { PromptForm } from "./PromptForm";
import { useKeepAlive } from "./use-keep-alive";

export function CanvasPanes() {
  const { tabs, activeId } = useStore(useWorkspace().tabs.store);
  return tabs
    .filter((tab) => tab.kind === "canvas")
    .map((tab) => <CanvasPane key={tab.id} tab={tab} active={tab.id === activeId} />);
}

function CanvasPane({ tab, active }: { tab: CanvasTab; active: boolean }) {
  const { tabs } = useWorkspace();
  const { instance, gone } = tab;
  useKeepAlive(instance.instance_id, active && !gone);

  const pane = useRef<HTMLDivElement>(null);
  const wanted = useStore(tabs.store, ({ focusId }) => focusId === tab.id);
  useEffect(() => {
    if (!wanted) return;
    tabs.store.setState({ focusId: null });
    // The pane takes the focus, not the frame, inside which the page's shortcuts do not work.
    pane.current?.focus();
  }, [tabs, wanted]);

  return (
    <div
      className={active ? "pane framed" : "pane framed behind"}
      role="tabpanel"
      aria-labelledby={`tab-${tab.id}`}
      tabIndex={-1}
      ref={pane}
    >
      <CanvasHeader tab={tab} />
      {active && <WaitingPrompt instance={instance} />}
      {gone ? (
        <Gone instance={instance} fault={gone.fault} />
      ) : (
        <Content instance={instance} active={active} />
      )}
    </div>
  );
}

function WaitingPrompt({ instance }: { instance: CanvasInstance }) {
  const [item, ...later] = (useAttention().data?.items ?? [])
    .filter(({ canvas }) => canvas?.instance_id === instance.instance_id)
    .toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  if (!item?.canvas) return null;
  return <PromptForm key={item.id} item={item} asked={item.canvas} queuedCount={later.length} />;
}

function Content({ instance, active }: { instance: CanvasInstance; active: boolean }) {
  const { url, title, opening } = instance;
  if (opening) {
    return (
      <div className="welcome">
        <LoaderCircle size={20} className="spinning" />
        <p role="status">Opening {title}. Closing this tab cancels that.</p>
      </div>
    );
  }
  if (url === null) {
    return (
      <p className="welcome">
        There is nothing to show. Either this canvas has only actions, for agents, or this browser's
        token lacks the host scope.
      </p>
    );
  }
  switch (placementOf(url, location.origin)) {
    case "frame":
      return <CanvasFrame key={url} url={url} title={title} shown={active} />;
    case "window":
      return (
        <div className="welcome">
          <p>
            This canvas is at <code>{new URL(url).host}</code>, and the page can frame only{" "}
            <code>127.0.0.1</code> and <code>localhost</code>.
          </p>
          <button className="button primary" onClick={() => openLink(url)}>
            Open it in a new window
          </button>
        </div>
      );
    case "nowhere":
      return (
        <p className="welcome" role="alert">
          This canvas is not shown, because it gave the address of this page, where it could read
          your token.
        </p>
      );
  }
}

function Gone({ instance, fault }: { instance: CanvasInstance; fault: Problem | undefined }) {
  const workspace = useWorkspace();
  const starting = useIsStarting(instance.extension_id);
  const usual = instance.opening
    ? "It failed or was cancelled while it was opening."
    : "It was closed elsewhere, the daemon restarted, or nobody looked at it for 30 minutes.";
  return (
    <div className="welcome">
      <h1>{instance.title} has closed</h1>
      {fault ? (
        <div role="alert">
          <Fault reason={fault} />
        </div>
      ) : (
        <p role="status">{usual}</p>
      )}
      <div className="buttons">
        <button
          className="button primary"
          disabled={starting}
          onClick={() => reportFailure(openCanvas(workspace, instance, instance.canvas_id))}
        >
          Open it again
        </button>
        <button className="button" onClick={() => showLogs(workspace, instance)}>
          Show the logs
        </button>
      </div>
    </div>
  );
}
