// The embedded VS Code's tab. Its pane stays mounted behind other tabs, because a remounted frame
// reloads.
import type { Run } from "@sidebench/client";
import { isDiscarded } from "@sidebench/client/display/worktrees";
import { ExternalLink, LoaderCircle, Power, RotateCw } from "lucide-react";
import { useEffect, useRef } from "react";
import { useStore } from "zustand";
import { baseName } from "../../shared/lib/paths";
import { BLANK } from "../../shared/tabs/editor-frame";
import type { EmbeddedTab } from "../../shared/tabs/tab-kinds";
import { Banner } from "../../shared/ui/Banner";
import { Explanation } from "../../shared/ui/Explanation";
import { IconButton } from "../../shared/ui/IconButton";
import { pointBelow } from "../../shared/ui/Menus";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { showEditorMenu } from "./actions";
import { canEmbed } from "./choice";
import { EditorFrame } from "./EditorFrame";
import { openInBrowserTab, reload, stopEmbedded } from "./embedded";

export function EmbeddedPanes() {
  const { tabs, activeId } = useStore(useWorkspace().tabs.store);
  return tabs
    .filter((tab) => tab.kind === "embedded")
    .map((tab) => <EmbeddedPane key={tab.id} tab={tab} active={tab.id === activeId} />);
}

function EmbeddedPane({ tab, active }: { tab: EmbeddedTab; active: boolean }) {
  const { tabs } = useWorkspace();
  const { runId, frame } = tab;
  const { data: run, error } = useRun(runId);
  const allowed = runId === undefined || canEmbed(run);
  const closing = frame.navigation?.url === BLANK;
  useEffect(() => {
    // The tab closes at once, because it has no frame to unload.
    if (closing && !allowed) reportFailure(tabs.close(tab));
  }, [tabs, tab, closing, allowed]);

  const pane = useRef<HTMLDivElement>(null);
  const wanted = useStore(tabs.store, ({ focusId }) => focusId === tab.id);
  useEffect(() => {
    // The focus request stays pending until there is a frame or a button to focus.
    if (!wanted || frame.state === "starting" || !(allowed || run)) return;
    tabs.store.setState({ focusId: null });
    pane.current?.querySelector<HTMLElement>("iframe, .welcome button")?.focus();
  }, [tabs, wanted, frame, allowed, run]);
  const gone = frame.state === "stopped" && !frame.navigation;
  useEffect(() => {
    // The Stop button had the focus and is gone, so the focus moves to the new button.
    if (gone && document.activeElement === document.body) {
      pane.current?.querySelector<HTMLElement>(".welcome button")?.focus();
    }
  }, [gone]);

  return (
    <div
      className={active ? "pane framed" : "pane framed behind"}
      role="tabpanel"
      aria-labelledby={`tab-${tab.id}`}
      ref={pane}
    >
      <Header tab={tab} run={run} allowed={allowed} />
      {allowed && <StoppedNotice tab={tab} />}
      {allowed && frame.navigation && (
        <EditorFrame
          navigation={frame.navigation}
          onLoad={() => closing && reportFailure(tabs.close(tab))}
        />
      )}
      {allowed && !frame.navigation && frame.state === "starting" && (
        <div className="welcome">
          <LoaderCircle size={20} className="spinning" />
          <p role="status">Starting VS Code. The first time can take a minute.</p>
        </div>
      )}
      {!allowed && (
        <p className="empty">
          {run ? whyNotEmbeddable(run) : error && <Explanation error={error} />}
        </p>
      )}
    </div>
  );
}

function whyNotEmbeddable(run: Run): string {
  return isDiscarded(run)
    ? "This run's worktree was discarded, and its editor with it."
    : "VS Code cannot be embedded where this run executes.";
}

function Header({ tab, run, allowed }: { tab: EmbeddedTab; run?: Run; allowed: boolean }) {
  const workspace = useWorkspace();
  const { runId, frame } = tab;
  const about = run
    ? `${run.executor} · saves here reach the workspace when you apply the run`
    : "the workspace";
  return (
    <header className="pane-header">
      <span className="clip grow">
        {runId === undefined ? baseName(workspace.api.root) : run?.title}
        {allowed && <span className="muted"> · {about}</span>}
      </span>
      {frame.navigation && frame.state === "starting" && (
        <LoaderCircle size={14} className="spinning" />
      )}
      {runId !== undefined && (
        <button className="button" onClick={() => workspace.tabs.show({ kind: "review", runId })}>
          Review
        </button>
      )}
      {allowed && frame.state === "running" && (
        <>
          <IconButton
            icon={RotateCw}
            label="Reload"
            onClick={() => reportFailure(reload(workspace, tab))}
          />
          <IconButton
            icon={ExternalLink}
            label="Open in a browser tab"
            onClick={() => reportFailure(openInBrowserTab(workspace, tab))}
          />
          <IconButton
            icon={Power}
            label="Stop VS Code"
            onClick={() => reportFailure(stopEmbedded(workspace, runId))}
          />
        </>
      )}
    </header>
  );
}

/**
 * Says that the editor stopped or failed: in a banner if its frame is still there, or else in its
 * place.
 */
function StoppedNotice({ tab }: { tab: EmbeddedTab }) {
  const workspace = useWorkspace();
  const { runId, frame } = tab;
  if (frame.state !== "stopped" && frame.state !== "failed") return null;
  const isStopped = frame.state === "stopped";
  const text = isStopped ? (
    "The embedded VS Code has stopped."
  ) : (
    <Explanation error={frame.error} />
  );
  const label = isStopped ? "Start it again" : "Try again";
  const retry = () => reportFailure(reload(workspace, tab));
  if (frame.navigation) {
    return (
      <Banner tone="warning" actions={{ [label]: retry }}>
        {text} Copy any unsaved text from below first.
      </Banner>
    );
  }
  return (
    <div className="welcome">
      <p role="alert">{text}</p>
      <div className="buttons">
        <button className="button primary" onClick={retry}>
          {label}
        </button>
        <button
          className="button"
          onClick={(event) =>
            reportFailure(showEditorMenu(workspace, { runId }, pointBelow(event)))
          }
        >
          Open in…
        </button>
      </div>
    </div>
  );
}
