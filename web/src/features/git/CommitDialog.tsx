// Commits the ticked part of one author's work.
import { hasCode } from "@sidebench/client";
import {
  committedNote,
  dependencyReason,
  NOTHING_TO_COMMIT,
} from "@sidebench/client/display/commits";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { count } from "@sidebench/client/display/words";
import { TextBox } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { useRef, useState, type ReactNode } from "react";
import { refetchWork } from "../../shared/daemon/invalidation";
import { refetch } from "../../shared/daemon/queries";
import { submitOnModEnter } from "../../shared/lib/keys";
import { PatchTable } from "../../shared/panes/PatchView";
import { Explanation } from "../../shared/ui/Explanation";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { PathLabel } from "../../shared/ui/Text";
import { toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { forgetMessage, messageKey, useMessage, writeMessage } from "./messages";
import { UnsavedNote } from "./UnsavedNote";
import { useCommitPreview, type CommitRequest } from "./use-commit-preview";

interface Props {
  title: string;
  initialMessage: string;
  /** Whose work is meant, and which of it is ticked. */
  selection: Pick<CommitRequest, "run_id" | "mine" | "paths" | "hunk_ids">;
  /** How much is ticked, such as "3 hunks". Null if nothing is. */
  amount: string | null;
  /** Shows the commit's patch from the start, for a list that has no lines of its own. */
  showsPatch?: boolean;
  close: () => void;
  children: ReactNode;
}

const MAX_PATCHES = 30;

export function CommitDialog(props: Props) {
  const { title, initialMessage, selection, amount, showsPatch, close, children } = props;
  const { api } = useWorkspace();
  const key = messageKey(api.root, selection.run_id ?? "mine");
  const message = useMessage(key) ?? initialMessage;
  const [withOthers, setWithOthers] = useState(false);
  const request = { ...selection, with_others: withOthers };
  const { files, refusal } = useCommitPreview(request, amount !== null);

  // A second click can come before React has disabled the button.
  const isSending = useRef(false);
  const sending = useMutation({
    async mutationFn(sent: string) {
      const reply = await api.call("editor::git::commit", { ...request, message: sent });
      if (!reply.committed) throw new Error(NOTHING_TO_COMMIT);
      return reply;
    },
    onSuccess(reply, sent) {
      forgetMessage(key, sent);
      toast(committedNote(reply));
      close();
    },
    onSettled() {
      isSending.current = false;
      refetch("editor::git::status");
      refetchWork();
    },
  });

  const dependency = hasCode(refusal, "depends_on_others") ? refusal : null;
  const failure = dependency ? null : (sending.error ?? refusal);
  const ready = amount !== null && message.trim() !== "" && !dependency && !sending.isPending;
  const patches = (showsPatch || withOthers) && files;

  function submit() {
    if (!ready || isSending.current) return;
    isSending.current = true;
    sending.mutate(message);
  }

  return (
    <Modal className="dialog undo commit" aria-label={title} onDismiss={close} keepOnClickAway>
      <Form onSubmit={submit} onKeyDown={submitOnModEnter}>
        <h2>{title}</h2>
        <TextBox
          aria-label="Message"
          placeholder="Commit message"
          data-autofocus
          value={message}
          onChange={({ target }) => writeMessage(key, target.value)}
        />
        {children}
        {selection.mine && <UnsavedNote />}
        {dependency && (
          <p className="warning-text" role="alert">
            {dependencyReason(dependency)} Untick that part, or take the other lines along.
          </p>
        )}
        {(dependency || withOthers) && (
          <label>
            <input
              type="checkbox"
              checked={withOthers}
              onChange={({ target }) => setWithOthers(target.checked)}
            />
            Take along the other lines that this work depends on
          </label>
        )}
        {patches && (
          <div className="patch" role="group" aria-label="The commit">
            {patches.slice(0, MAX_PATCHES).map(({ path, patch }) => (
              <section key={path}>
                <header className="file-header">
                  <PathLabel path={path} />
                  <span className="muted">as it will be committed</span>
                </header>
                <PatchTable patch={patch} whenEmpty="There are no lines to show." />
              </section>
            ))}
            {patches.length > MAX_PATCHES && (
              <p className="empty">and {count(patches.length - MAX_PATCHES, "more file")}</p>
            )}
          </div>
        )}
        {/* A hook's output stands alone, since advice would read as part of its last line. */}
        {failure && (
          <div className="git-outcome failed">
            <pre role="alert">
              {hasCode(failure, "git_failed") ? (
                withoutEscapes(failure.message)
              ) : (
                <Explanation error={failure} />
              )}
            </pre>
          </div>
        )}
        <DialogButtons onCancel={close} cancel={sending.isPending ? "Close" : "Cancel"}>
          <button className="button primary" title="Ctrl+Enter" disabled={!ready}>
            {sending.isPending ? "Committing…" : `Commit ${amount ?? ""}`.trim()}
          </button>
        </DialogButtons>
      </Form>
    </Modal>
  );
}
