// The preview of an apply: what each file would become, which ones conflict, and which to leave
// out.
import type { AppliedFile, Run } from "@sidebench/client";
import { isLive, nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { applyNotes, describeApplyDryRun } from "@sidebench/client/display/worktrees";
import { LineCounts } from "@sidebench/components";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { submitOnModEnter } from "../../shared/lib/keys";
import { modKeyLabel } from "../../shared/lib/shortcuts";
import { PatchTable } from "../../shared/panes/PatchView";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { PathLabel } from "../../shared/ui/Text";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { apply } from "./apply";
import { ApplyConflict } from "./ApplyConflict";

const FILES_AT_ONCE = 50;

export function ApplyDialog({ opened, close }: { opened: Run; close: () => void }) {
  const { api, tabs } = useWorkspace();
  const run = useRun(opened.id).data ?? opened;
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const [shown, setShown] = useState(FILES_AT_ONCE);
  const dryRun = useQuery({
    queryKey: ["runs::apply", run.id],
    queryFn: ({ signal }) => api.call("runs::apply", { run_id: run.id, dry_run: true }, signal),
    gcTime: 0,
  });
  const files =
    dryRun.data?.files.toSorted((a, b) => Number(b.conflict) - Number(a.conflict)) ?? [];
  const isChosen = ({ path, conflict }: AppliedFile) => !conflict && !leftOut.includes(path);
  const chosen = files.filter(isChosen);
  const whole = chosen.length === files.length;
  const conflicts = dryRun.data?.conflict ?? false;

  const applying = useMutation({
    mutationFn: () => apply(api, run, whole ? undefined : chosen.map(({ path }) => path)),
    onSuccess: ({ applied }) => (applied ? close() : dryRun.refetch()),
  });
  const ready = chosen.length > 0 && !isLive(run) && !applying.isPending;
  const title = `Apply the work of ${nameOfRun(run)}`;

  const toggle = (path: string) =>
    setLeftOut(leftOut.includes(path) ? leftOut.filter((it) => it !== path) : [...leftOut, path]);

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
          {dryRun.data
            ? describeApplyDryRun(dryRun.data)
            : !dryRun.error && "Working out what changes…"}
          {conflicts && " Make the two sides agree, or undo the run's hunks in its review."}
        </p>
        <div className="patch" tabIndex={0} role="group" aria-label="What changes">
          {files.slice(0, shown).map((file) => (
            <section key={file.path} aria-label={file.path}>
              <header className="file-header">
                <input
                  type="checkbox"
                  aria-label={`Apply ${file.path}`}
                  checked={isChosen(file)}
                  disabled={file.conflict}
                  onChange={() => toggle(file.path)}
                />
                <PathLabel path={file.path} />
                <span className={file.undoable ? "muted clip" : "warning-text clip"}>
                  {applyNotes(file).join(", ")}
                </span>
                {!file.conflict && <LineCounts added={file.added} removed={file.removed} />}
              </header>
              {file.conflict && <ApplyConflict run={run} file={file} onLeave={close} />}
              {isChosen(file) && (
                <PatchTable patch={file.patch} whenEmpty="There are no lines to show." />
              )}
            </section>
          ))}
          {files.length > shown && (
            <button type="button" className="button more" onClick={() => setShown(shown * 2)}>
              {count(files.length - shown, "more file")}
            </button>
          )}
        </div>
        {isLive(run) && (
          <p className="warning-text">
            {nameOfRun(run)} is still running. Its work can be applied once it has ended.
          </p>
        )}
        {dryRun.data?.warnings.map((warning) => (
          <p key={warning} className="warning-text">
            {warning}
          </p>
        ))}
        {applying.data?.conflict && (
          <p className="warning-text" role="alert">
            The workspace changed meanwhile, so nothing was written.
          </p>
        )}
        <ErrorMessage error={dryRun.error ?? applying.error} />
        <DialogButtons onCancel={close}>
          {!whole && chosen.length > 0 && (
            <span className="muted grow">The rest stays in the worktree, to apply later.</span>
          )}
          <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
            {whole || chosen.length === 0
              ? "Apply"
              : `Apply ${chosen.length} of ${count(files.length, "file")}`}
          </button>
          {conflicts && (
            <button
              type="button"
              className="button"
              onClick={() => {
                close();
                tabs.show({ kind: "review", runId: run.id });
              }}
            >
              Review the run
            </button>
          )}
        </DialogButtons>
      </Form>
    </Modal>
  );
}
