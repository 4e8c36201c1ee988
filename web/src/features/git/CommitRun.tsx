// The dialog that commits a run, with a tick for each hunk.
import { uncommittedHunks, type DiffHunk, type FileDiff, type Run } from "@sidebench/client";
import { APPLY_FIRST, NOTHING_TO_COMMIT } from "@sidebench/client/display/commits";
import { isSplit, linesOf } from "@sidebench/client/display/hunks";
import { nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { LineTable, type PatchLine } from "@sidebench/components";
import { useQuery } from "@tanstack/react-query";
import { showDialog } from "../../shared/ui/Dialogs";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { Pager, usePage } from "../../shared/ui/Pager";
import { PathLabel } from "../../shared/ui/Text";
import { useWorkspace } from "../../shared/workspace/context";
import { CommitDialog } from "./CommitDialog";
import { Tick } from "./Tick";
import { useTicks, type Ticks } from "./use-ticks";

const FILES_AT_ONCE = 30;
const MAX_LINES = 40;

export function showCommitRun(run: Run): void {
  showDialog((close) => <CommitRun run={run} close={close} />);
}

function CommitRun({ run, close }: { run: Run; close: () => void }) {
  const { client } = useWorkspace().api;
  const { data, error } = useQuery({
    queryKey: ["work", "hunks", run.id],
    queryFn: ({ signal }) => uncommittedHunks(client.workspace(run.root), run.id, signal),
    // An answer from an earlier dialog would offer the hunks that it committed.
    gcTime: 0,
  });
  const ticks = useTicks();
  const files = data?.files ?? [];
  const page = usePage(files, FILES_AT_ONCE);
  const hunk_ids = files.flatMap(idsOf).filter(ticks.has);

  return (
    <CommitDialog
      title={`Commit the work of ${nameOfRun(run)}`}
      initialMessage={run.title}
      selection={{ run_id: run.id, hunk_ids }}
      amount={hunk_ids.length > 0 ? count(hunk_ids.length, "hunk") : null}
      close={close}
    >
      <ErrorMessage error={error} />
      {!data && !error && <p role="status">Looking for what is uncommitted…</p>}
      {data && files.length === 0 && (
        <p role="status">{data.isInWorktree ? APPLY_FIRST : NOTHING_TO_COMMIT}</p>
      )}
      {files.length > 0 && (
        <div key={page.index} className="patch" role="group" aria-label="Uncommitted hunks">
          {page.shown.map((file) => (
            <TickedFile key={file.path} file={file} ticks={ticks} />
          ))}
        </div>
      )}
      <Pager page={page} />
    </CommitDialog>
  );
}

function idsOf({ hunks }: FileDiff): string[] {
  return hunks.map(({ id }) => id);
}

function TickedFile({ file, ticks }: { file: FileDiff; ticks: Ticks }) {
  const { path, kind, hunks } = file;
  return (
    <section aria-label={path}>
      <header className="file-header">
        <Tick label={`All of ${path}`} keys={idsOf(file)} ticks={ticks} />
        <PathLabel path={path} />
        {kind !== "modified" && <span className="muted">{kind}</span>}
      </header>
      {hunks.map((hunk) => (
        <label key={hunk.id} className="ticked-hunk">
          <Tick
            label={`${path}, ${hunk.note ?? `line ${hunk.line}`}`}
            keys={[hunk.id]}
            ticks={ticks}
          />
          <LineTable lines={linesToShow(hunk)} />
          {hunk.state === "changed" && <span className="warning-text">Changed since</span>}
        </label>
      ))}
    </section>
  );
}

function linesToShow(hunk: DiffHunk): PatchLine[] {
  const lines: PatchLine[] = linesOf(hunk.removed_text).map((text) => ({ kind: "removed", text }));
  const hasNumbers = hunk.state === "applied" && !isSplit(hunk);
  for (const [at, text] of linesOf(hunk.added_text).entries()) {
    lines.push({ kind: "added", text, newLine: hasNumbers ? hunk.line + at : undefined });
  }
  if (lines.length === 0) {
    const size = `+${hunk.added} −${hunk.removed} at line ${hunk.line}`;
    return [{ kind: "note", text: hunk.note ?? size }];
  }
  if (lines.length <= MAX_LINES) return lines;
  const rest: PatchLine = { kind: "note", text: count(lines.length - MAX_LINES, "more line") };
  return [...lines.slice(0, MAX_LINES), rest];
}
