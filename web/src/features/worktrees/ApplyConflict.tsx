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

  function openInWorkspace(line: number) {
    onLeave();
    reportFailure(tabs.open(from ?? path, { place: { line } }));
  }

  function openInWorktree(line: number) {
    onLeave();
    tabs.show({ kind: "worktree-file", runId: run.id, path, line });
  }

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
              <SideView
                caption="In the workspace"
                side={difference.workspace}
                open={disk_version === null ? undefined : openInWorkspace}
              />
            </figure>
            <figure aria-label="Run" style={authorStyle(authorOfRun(run))}>
              <SideView
                caption={`By ${nameOfRun(run)}`}
                side={difference.run}
                open={kind === "deleted" ? undefined : openInWorktree}
              />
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

interface SideProps {
  caption: string;
  side: Side;
  /** Undefined if this side has no such file. */
  open: ((line: number) => void) | undefined;
}

function SideView({ caption, side: { line, text }, open }: SideProps) {
  return (
    <>
      <figcaption>
        {caption}{" "}
        {open && (
          <button
            type="button"
            className="link"
            title="Open the file there"
            onClick={() => open(line)}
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
}
