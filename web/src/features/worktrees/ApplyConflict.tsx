// Why one file cannot be applied, with both sides of each clash.
import type { AppliedFile, Run } from "@sidebench/client";
import { authorOfRun, nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { conflictReason } from "@sidebench/client/display/worktrees";
import { useMemo } from "react";
import { authorStyle } from "../../shared/authors/authors";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { differencesIn, type Side } from "./differences";
import { useClashes } from "./use-clashes";

const MAX_SHOWN = 20;

interface Props {
  run: Run;
  file: AppliedFile;
  /** Called before a side opens in a tab. */
  onLeave: () => void;
}

export function ApplyConflict({ run, file, onLeave }: Props) {
  const { tabs } = useWorkspace();
  const { path, from, reason, conflict_patch, disk_version, kind } = file;
  const clashes = useClashes(run, file);
  const inPatch = useMemo(() => differencesIn(conflict_patch ?? ""), [conflict_patch]);
  const differences = clashes?.length === 0 ? inPatch : (clashes ?? []);

  const openOwn = (line: number) => reportFailure(tabs.open(from ?? path, { place: { line } }));
  const openRuns = (line: number) =>
    tabs.show({ kind: "worktree-file", runId: run.id, path, line });
  const side = (caption: string, { line, text }: Side, open: false | typeof openRuns) => (
    <>
      <figcaption>
        {caption}{" "}
        {open && (
          <button
            type="button"
            className="link"
            title="Open the file there"
            onClick={() => {
              onLeave();
              open(line);
            }}
          >
            line {line}
          </button>
        )}
      </figcaption>
      {text === "" ? (
        <p className="muted">{open ? "Nothing here." : "No such file."}</p>
      ) : (
        <pre>{text}</pre>
      )}
    </>
  );

  return (
    <>
      <p className="kept-note">
        <strong>Conflict.</strong> {conflictReason(reason)}
        {differences === inPatch &&
          inPatch.length > 1 &&
          " Every place where the two differ is shown."}
      </p>
      {differences.slice(0, MAX_SHOWN).map((difference, index) => (
        <div key={index} className="clash settled" role="group" aria-label="Clash">
          <div className="sides">
            <figure className="mine" aria-label="Workspace">
              {side("In the workspace", difference.workspace, disk_version !== null && openOwn)}
            </figure>
            <figure aria-label="Run" style={authorStyle(authorOfRun(run))}>
              {side(`By ${nameOfRun(run)}`, difference.run, kind !== "deleted" && openRuns)}
            </figure>
          </div>
          {difference.base && (
            <details>
              <summary>Before either change</summary>
              <pre>{difference.base}</pre>
            </details>
          )}
        </div>
      ))}
      {differences.length > MAX_SHOWN && (
        <p className="empty">{count(differences.length - MAX_SHOWN, "more place")} not shown.</p>
      )}
    </>
  );
}
