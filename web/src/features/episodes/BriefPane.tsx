// The continue brief: where the user left off, and the way to hand that to an agent.
import type { Brief } from "@sidebench/client";
import { RUN_STATES } from "@sidebench/client/display/runs";
import { count, dayAndTime } from "@sidebench/client/display/words";
import { isModKey, modKeyLabel, WorkTag } from "@sidebench/components";
import { Collapsible, FileLink } from "@sidebench/components";
import { AuthorName } from "../../shared/authors/AuthorName";
import { Sheet } from "../../shared/panes/Sheet";
import { DescriptionList } from "../../shared/ui/DescriptionList";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { reportFailure, toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useWorkState } from "../../shared/workspace/use-work";
import { useOperation } from "../../shared/workspace/use-operation";
import { continueWithAgent } from "./actions";
import { resultLabel } from "./episodes";
import { ResultIcon } from "./ResultIcon";

export function BriefPane() {
  const workspace = useWorkspace();
  const { data: brief, error } = useOperation("episodes::continue", {});
  const handOver = () => reportFailure(continueWithAgent(workspace));
  const copy = (text: string) =>
    reportFailure(navigator.clipboard.writeText(text).then(() => toast("Copied.")));
  return (
    <Sheet onKeyDown={(event) => isModKey(event, "Enter") && handOver()}>
      <header>
        <p className="kind muted">{workspace.api.root}</p>
        <h2>Where you left off</h2>
      </header>
      <ErrorMessage error={error} />
      {brief?.last_active_at === null && (
        <p className="muted">
          No editor activity is recorded here, so this has only the last day’s runs and git.{" "}
          <button className="link" onClick={() => workspace.tabs.show({ kind: "companion" })}>
            Open the settings
          </button>
        </p>
      )}
      {brief && (
        <>
          <div className="brief">
            <DescriptionList terms={termsOf(brief)} />
          </div>
          <div className="buttons">
            <button className="button primary" title={modKeyLabel("Enter")} onClick={handOver}>
              Continue with an agent…
            </button>
            <button className="button" onClick={() => copy(brief.text)}>
              Copy
            </button>
          </div>
          <div>
            <Collapsible summary="The text that an agent gets">
              <pre className="as-typed">{brief.text}</pre>
            </Collapsible>
          </div>
        </>
      )}
    </Sheet>
  );
}

function File({ path, note }: { path: string; note?: string }) {
  return (
    <span className="fact">
      <FileLink path={path} /> <span className="muted">{note}</span>
    </span>
  );
}

function More({ total, shown }: { total: number; shown: unknown[] }) {
  return total > shown.length && <span className="muted">and {total - shown.length} more</span>;
}

function Result({ of: result }: { of: NonNullable<Brief["verification"]> }) {
  return (
    <>
      <ResultIcon {...result} /> {resultLabel(result)}{" "}
      <span className="muted">
        {dayAndTime(result.at)}
        {result.outdated && ". Files have changed since."}
      </span>
    </>
  );
}

function termsOf(brief: Brief) {
  const { last_file: last, last_active_at: active, saved, viewed, verification, runs, git } = brief;
  return {
    "Last in": last && <File path={last.path} note={dayAndTime(last.last_at)} />,
    "Last active": !last && active && dayAndTime(active),
    Saved: saved.map(({ path, count: saves, last_at: at }) => (
      <p key={path}>
        <File path={path} note={`${count(saves, "save")}, ${dayAndTime(at)}`} />
      </p>
    )),
    "Only viewed": viewed.map(({ path }) => <File key={path} path={path} />),
    "Last result": verification && <Result of={verification} />,
    "Still failing": brief.still_failing && <Result of={brief.still_failing} />,
    [active ? "Runs since" : "Runs"]: runs.map((run) => <RunSince key={run.run_id} run={run} />),
    Git: git && gitLabel(git),
    "Not committed": git?.uncommitted && (
      <>
        {git.entries.map(({ path, state }) => (
          <File key={path} path={path} note={state} />
        ))}
        <More total={git.uncommitted} shown={git.entries} />
      </>
    ),
  };
}

function gitLabel({ branch, ahead, behind, head, uncommitted }: NonNullable<Brief["git"]>): string {
  const facts = [
    branch ?? "Detached HEAD",
    ahead > 0 && `${ahead} ahead`,
    behind > 0 && `${behind} behind`,
    head === null ? "no commit yet" : `“${head}”`,
    uncommitted === 0 && "all committed",
  ];
  return facts.filter(Boolean).join(" · ");
}

function RunSince({ run }: { run: Brief["runs"][number] }) {
  const { tabs } = useWorkspace();
  const { run_id, name, title, status, last_at: at, file_count, paths, overlaps } = run;
  const work = useWorkState(run_id);
  return (
    <div className="run-since">
      <p>
        <AuthorName author={{ kind: "run", name, run_id, invocation_id: null, candidates: [] }} />{" "}
        <button className="link" onClick={() => tabs.show({ kind: "run", runId: run_id })}>
          {title === name ? "Open the run" : title}
        </button>{" "}
        <span className="muted">
          {RUN_STATES[status]}, {dayAndTime(at)}
        </span>{" "}
        <WorkTag work={work} />{" "}
        {overlaps && <span className="tag warning-text">in files that you saved</span>}
      </p>
      {paths.map((path) => (
        <File key={path} path={path} />
      ))}
      <More total={file_count} shown={paths} />
    </div>
  );
}
