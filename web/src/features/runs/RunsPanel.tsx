// This workspace's runs, newest first.
import type { Run } from "@sidebench/client";
import {
  authorOfRun,
  backgroundLabel,
  filesWritten,
  progressOf,
  RUN_STATES,
} from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { awaitsApply, executorLabel, worktreeState } from "@sidebench/client/display/worktrees";
import { StatusIcon, Time, WorkTag } from "@sidebench/components";
import { Plus } from "lucide-react";
import type { KeyboardEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorStyle } from "../../shared/authors/authors";
import { usePages } from "../../shared/daemon/use-pages";
import { withShortcut } from "../../shared/lib/shortcuts";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { useWorkspace } from "../../shared/workspace/context";
import { useWorkStates } from "../../shared/workspace/use-work";
import { showLaunch } from "../launch/actions";

export function RunsPanel() {
  const { api, tabs } = useWorkspace();
  const { rows, error, loadMore } = usePages<Run, string>(
    ["runs::list", "pages"],
    async (before, signal) => {
      const { runs, next } = await api.call("runs::list", { before, limit: 40 }, signal);
      return { rows: runs, next };
    },
  );
  const work = useWorkStates(rows);

  function onKey({ id }: Run, event: KeyboardEvent) {
    if (event.key === "r") tabs.show({ kind: "review", runId: id });
    else if (event.key === "n") showLaunch();
    else return;
    event.preventDefault();
  }

  return (
    <>
      <header className="panel-header">
        <h2>Runs</h2>
        <IconButton
          icon={Plus}
          label="New run"
          title={withShortcut("New run", "launch")}
          onClick={() => showLaunch()}
        />
      </header>
      {error && !rows && <LoadFailure error={error} />}
      {rows?.length === 0 && (
        <div className="empty stack">
          <p>No agent has run in this workspace yet.</p>
          <button className="button primary" onClick={() => showLaunch()}>
            Start an agent
          </button>
          <p>
            An agent that you start in a terminal appears here too, after{" "}
            <code>sidebench connect AGENT</code>.
          </p>
        </div>
      )}
      <RowList
        label="Runs"
        rows={rows ?? []}
        rowHeight={46}
        keyOf={({ id }) => id}
        attributesOf={(run) => ({ className: "change", style: authorStyle(authorOfRun(run)) })}
        render={(run) => renderRun(run, work[run.id])}
        onChoose={({ id }, options) => tabs.show({ kind: "run", runId: id }, options)}
        onKey={onKey}
        onEnd={loadMore}
        takesPanelFocus
      />
    </>
  );
}

function renderRun(run: Run, work: Run["work"]) {
  const { title, status, created_at: at } = run;
  const progress = progressOf(run);
  const background = backgroundLabel(run);
  const written = filesWritten(run);
  const where = executorLabel(run);
  return (
    <>
      <div>
        <span className="clip grow" title={title}>
          {title}
        </span>
        <WorkTag work={work} />
        {where && (
          <span className={awaitsApply(run) ? "whereabouts to-apply" : "whereabouts"} title={where}>
            {worktreeState(run) ?? run.executor}
          </span>
        )}
        <StatusIcon status={status} />
      </div>
      <div className="muted">
        <span className="clip grow">
          <AuthorName author={authorOfRun(run)} /> {RUN_STATES[status]}
          {progress && ` · ${progress}`}
          {background && ` · ${background}`}
          {written > 0 && ` · ${count(written, "file")}`}
        </span>
        <Time at={at} />
      </div>
    </>
  );
}
