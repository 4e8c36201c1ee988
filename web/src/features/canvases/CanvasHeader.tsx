// The line above a canvas: what it is, who opened it, where its prompts go, and its tools.
import type { CanvasInstance } from "@sidebench/client";
import { authorOfRun } from "@sidebench/client/display/runs";
import { fullTime, shortTime } from "@sidebench/client/display/words";
import { ExternalLink, Link2 } from "lucide-react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { openLink } from "../../shared/lib/open-link";
import type { CanvasTab } from "../../shared/tabs/tab-kinds";
import { IconButton } from "../../shared/ui/IconButton";
import { pointBelow } from "../../shared/ui/Menus";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { link, showLinkMenu } from "./actions";
import { placementOf } from "./address";
import { LogsButton, ReloadButton } from "./ExtensionButtons";

export function CanvasHeader({ tab: { instance, gone } }: { tab: CanvasTab }) {
  const { root } = useWorkspace().api;
  const { title, status, url, run_id, opened_at } = instance;
  return (
    <header className="pane-header canvas-header">
      <span className="clip grow">
        {title}
        {status && !gone && <span className="muted"> · {status}</span>}
      </span>
      <span className="muted opener" title={fullTime(opened_at)}>
        {run_id === null ? (
          `Opened ${shortTime(opened_at)}`
        ) : (
          <>
            Opened by <RunLink runId={run_id} />
          </>
        )}
        {instance.root !== root && " in a worktree"}
      </span>
      {!gone && (
        <>
          <Linking instance={instance} />
          {url !== null && placementOf(url, location.origin) !== "nowhere" && (
            <IconButton
              icon={ExternalLink}
              label="Open in a browser tab"
              onClick={() => openLink(url)}
            />
          )}
          <ReloadButton extension={instance} />
          <LogsButton extension={instance} />
        </>
      )}
    </header>
  );
}

function Linking({ instance }: { instance: CanvasInstance }) {
  const workspace = useWorkspace();
  const { instance_id, linked_run_id } = instance;
  if (linked_run_id === null) {
    return (
      <button
        className="button"
        aria-haspopup="menu"
        title="Have its prompts go to one run without asking"
        onClick={(event) => reportFailure(showLinkMenu(workspace, instance, pointBelow(event)))}
      >
        Link to a run…
      </button>
    );
  }
  return (
    <>
      <Link2 size={14} className="muted" />
      <span className="clip" role="status" aria-label="Link">
        Prompts go to <RunLink runId={linked_run_id} /> without asking
      </span>
      <button className="button" onClick={() => reportFailure(link(workspace, instance_id))}>
        Unlink
      </button>
    </>
  );
}

function RunLink({ runId }: { runId: string }) {
  const { tabs } = useWorkspace();
  const run = useRun(runId).data;
  return (
    <button className="link" title={run?.title} onClick={() => tabs.show({ kind: "run", runId })}>
      {run ? <AuthorName author={authorOfRun(run)} /> : "a run"}
    </button>
  );
}
