// One file in the preview of an apply.
import type { AppliedFile, Run } from "@sidebench/client";
import { applyNotes } from "@sidebench/client/display/apply";
import { LineCounts } from "@sidebench/components";
import { PatchTable } from "../../shared/panes/PatchView";
import { PathLabel } from "../../shared/ui/Text";
import { ApplyConflict } from "./ApplyConflict";
import type { Settling } from "./use-settling";

interface Props {
  run: Run;
  file: AppliedFile;
  /** Set if the file is in conflict. */
  settling: Settling | undefined;
  isChosen: boolean;
  onToggle: () => void;
}

export function ApplyFile({ run, file, settling, isChosen, onToggle }: Props) {
  return (
    <section aria-label={file.path}>
      <header className="file-header">
        <input
          type="checkbox"
          aria-label={`Apply ${file.path}`}
          checked={isChosen}
          disabled={settling && !settling.decision}
          onChange={onToggle}
        />
        <PathLabel path={file.path} />
        <span className={file.undoable ? "muted clip" : "warning-text clip"}>
          {applyNotes(file).join(", ")}
        </span>
        {!settling && <LineCounts added={file.added} removed={file.removed} />}
      </header>
      {settling && <ApplyConflict run={run} file={file} settling={settling} />}
      {!settling && isChosen && (
        <PatchTable patch={file.patch} whenEmpty="There are no lines to show." />
      )}
    </section>
  );
}
