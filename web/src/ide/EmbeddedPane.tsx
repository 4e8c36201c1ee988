// The embedded VS Code. Its pane stays on the page behind other tabs, because a frame reloads when put back.
import { isDiscarded } from "@sidebench/client/display/worktrees";
import { explain } from "@sidebench/client/display/words";
import { ExternalLink, LoaderCircle, Power, RotateCw } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { useStore } from "zustand";
import { useRun } from "../daemon/use-operation";
import { baseName } from "../lib/paths";
import type { EmbeddedTab } from "../tabs/tabs";
import { IconButton } from "../ui/IconButton";
import { below } from "../ui/Menus";
import { WithCode } from "../ui/Text";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { showEditorMenu } from "./actions";
import { canEmbed } from "./choice";
import { load, openInBrowserTab, stopEmbedded } from "./embedded";

/** All but `allow-top-navigation`: what runs on another machine must not replace this page. */
const SANDBOX = [
  "allow-downloads",
  "allow-forms",
  "allow-modals",
  "allow-pointer-lock",
  "allow-popups",
  "allow-popups-to-escape-sandbox",
  "allow-same-origin",
  "allow-scripts",
].join(" ");

export function EmbeddedPanes() {
  const { tabs, activeId } = useStore(useWorkspace().tabs.store);
  return tabs
    .filter((tab) => tab.kind === "embedded")
    .map((tab) => <EmbeddedPane key={tab.id} tab={tab} active={tab.id === activeId} />);
}

function EmbeddedPane({ tab, active }: { tab: EmbeddedTab; active: boolean }) {
  const workspace = useWorkspace();
  const { api, tabs } = workspace;
  const { runId, frame } = tab;
  const { data: run, error } = useRun(runId);
  const allowed = runId === undefined || canEmbed(run);
  const url = allowed && frame.state === "running" ? frame.url : undefined;

  const pane = useRef<HTMLDivElement>(null);
  const wanted = useStore(tabs.store, ({ focusId }) => focusId === tab.id);
  useEffect(() => {
    // The request stands until there is something to take the keyboard.
    if (!wanted || frame.state === "starting") return;
    tabs.store.setState({ focusId: null });
    pane.current?.querySelector<HTMLElement>("iframe, .welcome button")?.focus();
  }, [tabs, wanted, frame]);

  // Once the file has been shown, VS Code itself remembers what was open.
  const reload = () =>
    reporting(load(workspace, tab, frame.state === "failed" ? tab.target : undefined));
  const notice = (text: ReactNode, retry?: string) => (
    <div className="welcome">
      <p role="alert">{text}</p>
      <div className="buttons">
        {retry && (
          <button className="button primary" onClick={reload}>
            {retry}
          </button>
        )}
        <button
          className="button"
          onClick={(event) => reporting(showEditorMenu(workspace, { runId }, below(event)))}
        >
          Open in…
        </button>
      </div>
    </div>
  );

  function content() {
    if (!allowed && !run) return error && notice(explain(error));
    if (run && isDiscarded(run))
      return <p className="empty">This run's worktree was discarded, and its editor with it.</p>;
    if (!allowed) return notice("VS Code cannot be embedded where this run executes.");
    switch (frame.state) {
      case "running":
        return (
          // A new frame, since a new address in the old one would add to the browser's history.
          <iframe
            key={url}
            title="Embedded VS Code"
            src={url}
            sandbox={SANDBOX}
            allow="clipboard-read; clipboard-write"
            referrerPolicy="no-referrer"
          />
        );
      case "starting":
        return (
          <div className="welcome">
            <LoaderCircle size={20} className="spinning" />
            <p role="status">Starting VS Code. The first time can take a minute.</p>
          </div>
        );
      case "stopped":
        return notice("The embedded VS Code has stopped.", "Start it again");
      case "failed":
        return notice(<WithCode text={explain(frame.error)} />, "Try again");
    }
  }

  return (
    <div
      className={active ? "pane embedded" : "pane embedded behind"}
      role="tabpanel"
      aria-labelledby={`tab-${tab.id}`}
      ref={pane}
    >
      <header className="pane-header">
        <span className="clip grow">
          {runId === undefined ? baseName(api.root) : run?.title}{" "}
          <span className="muted">
            {runId === undefined
              ? "· the workspace"
              : allowed &&
                `· ${run?.executor} · saves here reach the workspace when you apply the run`}
          </span>
        </span>
        {runId !== undefined && (
          <button className="button" onClick={() => tabs.show({ kind: "review", runId })}>
            Review
          </button>
        )}
        {url && (
          <>
            <IconButton icon={RotateCw} label="Reload" onClick={reload} />
            <IconButton
              icon={ExternalLink}
              label="Open in a browser tab"
              onClick={() => reporting(openInBrowserTab(workspace, tab))}
            />
            <IconButton
              icon={Power}
              label="Stop VS Code"
              onClick={() => reporting(stopEmbedded(workspace, runId))}
            />
          </>
        )}
      </header>
      {content()}
    </div>
  );
}
