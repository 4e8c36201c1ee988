// One file of an apply that is in conflict: why, the ways to settle it, and what each would write.
import type { AppliedFile, Run } from "@sidebench/client";
import { authorOfRun, nameOfRun } from "@sidebench/client/display/runs";
import { conflictReason, fileChoices } from "@sidebench/client/display/settling";
import { fromDisk } from "../../shared/editor/text";
import { PatchTable } from "../../shared/panes/PatchView";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useOperation } from "../../shared/workspace/use-operation";
import { MergeRegions } from "../files/MergeRegions";
import { canMergeByLines, type Settling, type Way } from "./use-settling";

const NO_LINES = "There are no lines to show.";

interface Props {
  run: Run;
  file: AppliedFile;
  settling: Settling;
}

export function ApplyConflict({ run, file, settling }: Props) {
  const ways: { keep: Way; label: string; consequence?: string }[] = fileChoices(file);
  if (canMergeByLines(file)) {
    ways.splice(file.reason === "touching" ? 1 : 0, 0, { keep: "lines", label: "Merge by lines" });
  }
  const consequence = ways.find(({ keep }) => keep === settling.way)?.consequence;
  return (
    <>
      <div className={settling.decision ? "kept-note settling done" : "kept-note settling"}>
        <p>
          <strong>{settling.decision ? "Settled." : "Conflict."}</strong>{" "}
          {consequence ?? conflictReason(file.reason)}
        </p>
        <div className="buttons" role="group" aria-label="How to settle it">
          {ways.map(({ keep, label, consequence }) => (
            <button
              key={keep}
              type="button"
              className="button"
              title={consequence}
              aria-pressed={settling.way === keep}
              onClick={() => settling.setWay(keep)}
            >
              {label}
            </button>
          ))}
        </div>
      </div>
      <Outcome run={run} file={file} settling={settling} />
    </>
  );
}

function Outcome({ run, file, settling }: Props) {
  const { way, merge, error, decision, choose } = settling;
  const { joined_patch, conflict_patch, sides } = file;
  if (way === "workspace") return null;
  if (way !== "lines") {
    return joined_patch !== null && way !== "run" ? (
      <Proposal caption="Your file with both changes" patch={joined_patch} />
    ) : (
      <Proposal caption="From your file to the run's" patch={conflict_patch ?? ""} />
    );
  }
  return (
    <>
      <ErrorMessage error={error} />
      {merge && (
        <MergeRegions
          {...merge}
          author={authorOfRun(run)}
          captions={{
            mine: "Yours, in the workspace",
            theirs: `${nameOfRun(run)}, in its worktree`,
          }}
          onChoose={choose}
        />
      )}
      {sides && decision && "content" in decision && (
        <Result before={fromDisk(sides.workspace).toString()} after={decision.content} />
      )}
    </>
  );
}

/** Shows all that the settled text changes, since the merge folds away the run's other changes. */
function Result(texts: { before: string; after: string }) {
  const diff = useOperation("editor::diff", texts, { keepPrevious: true }).data;
  return diff && <Proposal caption="From your file to the result" patch={diff.patch} />;
}

function Proposal({ caption, patch }: { caption: string; patch: string }) {
  return (
    <figure className="proposal" aria-label={caption}>
      <figcaption className="muted">{caption}</figcaption>
      <PatchTable patch={patch} whenEmpty={NO_LINES} />
    </figure>
  );
}
