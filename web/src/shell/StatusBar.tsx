// The status bar: branch, connection, daemon warnings, and the active file's position and format.
import { indentUnit } from "@codemirror/language";
import type { StreamState } from "@sidebench/client";
import { Bot, GitBranch, TriangleAlert } from "lucide-react";
import { useStore } from "zustand";
import { CaptureIndicator } from "../features/companion/CaptureIndicator";
import { ENCODINGS, LINE_ENDINGS } from "../features/files/formats";
import { branchLabel, useGitStatus } from "../features/git/status";
import { languageOf } from "../shared/editor/languages";
import type { FileState } from "../shared/open-files/open-file";
import { toast } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { openPalette, showPanel } from "../shared/workspace/layout";
import { useActiveFile } from "../shared/workspace/tab-hooks";
import { useDaemonStatus, useOperation } from "../shared/workspace/use-operation";
import type { EventRouter } from "./event-router";

const CONNECTION: Record<StreamState, string> = {
  connecting: "Connecting…",
  live: "Connected",
  reconnecting: "Reconnecting…",
  unauthenticated: "Signed out",
};

export function StatusBar({ events }: { events: EventRouter }) {
  const stream = useStore(events.status, (status) => status.stream);
  const { status } = useGitStatus();
  return (
    <footer className="status-bar">
      <button className={`connection ${stream}`} onClick={() => events.reconnect()}>
        <span role="status" aria-label="Connection">
          {CONNECTION[stream]}
        </span>
      </button>
      {status && (
        <button title="Show the git panel" onClick={() => showPanel("git")}>
          <GitBranch size={13} /> {branchLabel(status)}
        </button>
      )}
      <LiveRuns />
      <CaptureIndicator />
      <DaemonNotes />
      <span className="spacer" />
      <FileFacts />
    </footer>
  );
}

function LiveRuns() {
  const { data } = useOperation("runs::stats", {});
  const counts = (["running", "waiting", "queued"] as const).flatMap((status) =>
    data?.[status] ? [`${data[status]} ${status}`] : [],
  );
  if (counts.length === 0) return null;
  return (
    <button title="Show the runs" onClick={() => showPanel("runs")}>
      <Bot size={13} /> {counts.join(", ")}
    </button>
  );
}

function DaemonNotes() {
  const { api } = useWorkspace();
  const { data } = useDaemonStatus();
  const workspace = data?.workspaces.find(({ root }) => root === api.root);
  const error = data?.settings_error;
  return (
    <>
      {workspace?.watcher === "scanning" && (
        <span title={workspace.watcher_note ?? undefined}>Scanning for changes</span>
      )}
      {workspace?.watcher === "waiting" && (
        <span className="warning-text" role="status" title={workspace.watcher_note ?? undefined}>
          <TriangleAlert size={13} /> Not recording: the folder is gone or unreadable
        </span>
      )}
      {error && (
        <button className="settings-error" title={error} onClick={() => toast(error, "error")}>
          <TriangleAlert size={13} /> <span className="clip">Settings: {error}</span>
        </button>
      )}
    </>
  );
}

function position({ editor }: FileState): string | undefined {
  if (!editor) return undefined;
  const { head, from, to } = editor.selection.main;
  const line = editor.doc.lineAt(head);
  const selected = to > from ? ` (${to - from} selected)` : "";
  return `Ln ${line.number}, Col ${head - line.from + 1}${selected}`;
}

function FileFacts() {
  const cursor = useActiveFile(position);
  const format = useActiveFile((file) => file.format);
  const indent = useActiveFile((file) => file.editor?.facet(indentUnit));
  const language = useActiveFile((file) => languageOf(file.path)?.name);
  if (!cursor || !format || !indent) return null;
  return (
    <>
      <button title="Go to a line" onClick={() => openPalette(":")}>
        {cursor}
      </button>
      <span className="wide">{indent === "\t" ? "Tabs" : `${indent.length} spaces`}</span>
      <button
        className="wide"
        title="Change the encoding"
        onClick={() => openPalette(">save with encoding ")}
      >
        {ENCODINGS[format.encoding]}
      </button>
      <button title="Change the line ends" onClick={() => openPalette(">save with line ends ")}>
        {LINE_ENDINGS[format.line_ending]}
      </button>
      <span className="wide">{language ?? "Plain text"}</span>
    </>
  );
}
