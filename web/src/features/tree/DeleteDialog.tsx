// Asks before a file or folder is deleted, and says what an undo could not bring back.
import type { NotKept } from "@sidebench/client";
import { whyFinal } from "@sidebench/client/display/kept";
import { count, readable } from "@sidebench/client/display/words";
import { useQuery } from "@tanstack/react-query";
import { baseName, isWithin } from "../../shared/lib/paths";
import { showDialog } from "../../shared/ui/Dialogs";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useDaemonStatus } from "../../shared/workspace/use-operation";

/** The daemon lists at most this many paths that it would not keep. */
const MAX_LISTED = 100;

export function deleteEntry(path: string, kind: string): void {
  showDialog((close) => <DeleteDialog path={path} recursive={kind === "folder"} close={close} />);
}

interface Props {
  path: string;
  recursive: boolean;
  close: () => void;
}

function DeleteDialog({ path, recursive, close }: Props) {
  const { api, tabs } = useWorkspace();
  const { data, error } = useQuery({
    queryKey: ["editor::delete", path],
    queryFn: ({ signal }) => api.call("editor::delete", { path, recursive, dry_run: true }, signal),
    gcTime: 0,
  });

  function submit() {
    if (!data) return;
    close();
    reportFailure(api.call("editor::delete", { path, recursive }));
  }

  const title = `Delete ${baseName(path)}?`;
  const unsaved = tabs.files.some(({ state }) => state.dirty && isWithin(state.path, path));
  return (
    <Modal className="dialog" role="alertdialog" aria-label={title} onDismiss={close}>
      <Form onSubmit={submit}>
        <h2>{title}</h2>
        <p>
          This deletes {path} {recursive ? "and everything in it" : "from disk"}.
          {unsaved && " Tabs with unsaved text stay open."}
        </p>
        {data && <WhatComesBack path={path} lost={data.not_kept} />}
        {!data && !error && <p className="muted">Checking what can be brought back…</p>}
        <ErrorMessage error={error} />
        <DialogButtons onCancel={close}>
          {/* A disabled button could not hold the focus while the dry run is on its way. */}
          <button className="button danger" aria-disabled={!data} data-autofocus>
            Delete
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}

function WhatComesBack({ path, lost }: { path: string; lost: NotKept[] }) {
  const days = useDaemonStatus().data?.settings.kept_days;
  const whole = lost.find((entry) => entry.path === path);
  if (whole) {
    return (
      <p className="warning-text">
        You cannot undo this. It is not kept, because {whyFinal(whole)}.
      </p>
    );
  }
  return (
    <>
      <p>
        You can undo it from the timeline
        {lost.length > 0 ? ", except for:" : "."}
      </p>
      {lost.length > 0 && (
        <ul className="noted-files" aria-label="Not kept">
          {lost.map((entry) => (
            <li key={entry.path}>
              <strong>{readable(entry.path)}</strong>{" "}
              <span className={entry.state ? "warning-text" : "muted"}>
                will not come back: {whyFinal(entry)}
              </span>
            </li>
          ))}
        </ul>
      )}
      {lost.length >= MAX_LISTED && <p>Only the first {MAX_LISTED} are listed.</p>}
      {days !== undefined && (
        <p className="muted">
          Secret, large and ignored files are kept for up to {count(days, "day")}.
        </p>
      )}
    </>
  );
}
