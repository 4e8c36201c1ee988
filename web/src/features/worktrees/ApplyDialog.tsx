// The preview of an apply: what each file would become, how to settle those that conflict, and
// which to leave out.
import { hasCode, type AppliedFile, type Run } from "@sidebench/client";
import {
  branchConsent,
  describeApplyDryRun,
  isRefused,
  PREVIEW_CHANGED,
} from "@sidebench/client/display/apply";
import { isLive, nameOfRun } from "@sidebench/client/display/runs";
import { asDecided, type Decision } from "@sidebench/client/display/settling";
import { count } from "@sidebench/client/display/words";
import { modKeyLabel } from "@sidebench/components";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { submitOnModEnter } from "../../shared/lib/keys";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { Pager, usePage } from "../../shared/ui/Pager";
import { RestoredNote } from "../../shared/ui/RestoredNote";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { apply } from "./apply";
import { ApplyFile } from "./ApplyFile";
import { useSettling } from "./use-settling";

const FILES_AT_ONCE = 50;

/** Whether the files differ from those that were first shown. The preview follows the disk. */
function useHasChanged(files: AppliedFile[] | undefined): boolean {
  const stamps = files?.map(({ stamp }) => stamp).join();
  const [first, setFirst] = useState(stamps);
  if (first === undefined && stamps !== undefined) setFirst(stamps);
  return first !== undefined && stamps !== undefined && first !== stamps;
}

export function ApplyDialog({ opened, close }: { opened: Run; close: () => void }) {
  const { api } = useWorkspace();
  const run = useRun(opened.id).data ?? opened;
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const [agreed, setAgreed] = useState<string | null>(null);
  const dryRun = useQuery({
    queryKey: ["runs::apply", run.id],
    queryFn: ({ signal }) =>
      api.call("runs::apply", { run_id: run.id, texts: true, dry_run: true }, signal),
    gcTime: 0,
  });
  const report = dryRun.data;
  const hasChanged = useHasChanged(isLive(run) ? undefined : report?.files);
  const files = report?.files.toSorted((a, b) => Number(b.conflict) - Number(a.conflict)) ?? [];
  const page = usePage(files, FILES_AT_ONCE);
  const conflicts = files.filter(({ conflict }) => conflict);
  const settling = useSettling(run.id, conflicts);
  const decisions = new Map<string, Decision>();
  for (const [path, { decision }] of settling.byPath) if (decision) decisions.set(path, decision);

  const isChosen = ({ path, conflict }: AppliedFile) =>
    (!conflict || decisions.has(path)) && !leftOut.includes(path);
  const chosen = files.filter(isChosen);
  const whole = chosen.length === files.length;
  const consent = report?.branch_change ? branchConsent(report.branch_change) : null;

  const applying = useMutation({
    mutationFn: () => {
      const paths = whole ? undefined : chosen.map(({ path }) => path);
      return apply(api, run, { paths, ...asDecided(chosen, decisions) });
    },
    onSuccess: ({ applied }) => {
      if (!applied) return dryRun.refetch();
      if (whole) settling.form.clear();
      return close();
    },
    onError: (error) => hasCode(error, "stale") && dryRun.refetch(),
  });
  const wasStale = hasCode(applying.error, "stale");
  const isAllowed = report && !isRefused(report) && (consent === null || agreed === consent);
  const ready = isAllowed && chosen.length > 0 && !isLive(run) && !applying.isPending;
  const title = `Apply the work of ${nameOfRun(run)}`;

  const toggle = (path: string) =>
    setLeftOut(leftOut.includes(path) ? leftOut.filter((it) => it !== path) : [...leftOut, path]);

  let alert = hasChanged ? "The files have changed since you opened this preview." : null;
  if (applying.data?.conflict) alert = "A conflict remains, so nothing was written.";
  if (wasStale) alert = PREVIEW_CHANGED;

  return (
    <Modal className="dialog undo apply" aria-label={title} onDismiss={close}>
      <Form
        onKeyDown={submitOnModEnter}
        onSubmit={() => {
          if (ready) applying.mutate();
        }}
      >
        <h2>{title}</h2>
        <p role="status">
          {report ? describeApplyDryRun(report) : !dryRun.error && "Working out what changes…"}
          {conflicts.length > 0 && ` ${settledSoFar(decisions.size, conflicts.length)}`}
        </p>
        <div key={page.index} className="patch" tabIndex={0} role="group" aria-label="What changes">
          {page.shown.map((file) => (
            <ApplyFile
              key={file.path}
              run={run}
              file={file}
              settling={settling.byPath.get(file.path)}
              isChosen={isChosen(file)}
              onToggle={() => toggle(file.path)}
            />
          ))}
        </div>
        <Pager page={page} />
        {isLive(run) && (
          <p className="warning-text">
            {nameOfRun(run)} is still running. Its work can be applied once it has ended.
          </p>
        )}
        {report?.warnings.map((warning) => (
          <p key={warning} className="warning-text">
            {warning}
          </p>
        ))}
        {consent !== null && (
          <label>
            <input
              type="checkbox"
              checked={agreed === consent}
              onChange={({ target }) => setAgreed(target.checked ? consent : null)}
            />
            {consent}
          </label>
        )}
        {alert && (
          <p className="warning-text" role="alert">
            {alert}
          </p>
        )}
        <ErrorMessage error={dryRun.error ?? (wasStale ? null : applying.error)} />
        <DialogButtons onCancel={close}>
          {conflicts.length > 0 && <RestoredNote form={settling.form} />}
          {!whole && chosen.length > 0 && (
            <span className="muted grow">The rest stays in the worktree, to apply later.</span>
          )}
          <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
            {whole || chosen.length === 0
              ? "Apply"
              : `Apply ${chosen.length} of ${count(files.length, "file")}`}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}

function settledSoFar(settled: number, conflicts: number): string {
  if (settled === 0) return "A file that you do not settle is left for later.";
  return settled === conflicts ? "Nothing is left to settle." : `You have settled ${settled}.`;
}
