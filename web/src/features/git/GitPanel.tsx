// The git panel: branch, commit box, remote and stash actions, and the changed files.
import { hasCode, type GitStatus } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { X } from "lucide-react";
import { Explanation } from "../../shared/ui/Explanation";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { commit, GIT_ACTIONS, runGit, useGitWork } from "./actions";
import { ChangedFiles } from "./ChangedFiles";
import { messageKey, useMessage, writeMessage } from "./messages";
import { splitByStage } from "./states";
import { branchLabel, useGitStatus } from "./status";
import { UnsavedNote } from "./UnsavedNote";
import { WorkByAuthor } from "./WorkByAuthor";

export function GitPanel() {
  const { status, error } = useGitStatus();
  return (
    <>
      <header className="panel-header">
        <h2>Git</h2>
        {status && (
          <span
            className="muted clip"
            title={status.upstream ? `Tracks ${status.upstream}` : "No upstream"}
          >
            {branchLabel(status)}
          </span>
        )}
      </header>
      {hasCode(error, "not_a_repository") ? (
        <p className="empty">
          This folder is not in a git repository. Run <code>git init</code> in it to make one.
        </p>
      ) : (
        error && <LoadFailure error={error} />
      )}
      {status && <Controls status={status} />}
      {status?.entries.length === 0 && (
        <p className="empty">Nothing has changed since the last commit.</p>
      )}
      {status && status.entries.length > 0 && <WorkByAuthor />}
      {status && status.entries.length > 0 && <ChangedFiles entries={status.entries} />}
    </>
  );
}

function Controls({ status }: { status: GitStatus }) {
  const { api } = useWorkspace();
  const { busy, outcome } = useGitWork();
  const message = useMessage(messageKey(api.root)) ?? "";
  const staged = splitByStage(status.entries).staged.length;
  const ready = !busy && message.trim() !== "" && status.entries.length > 0;
  const submit = () => ready && reportFailure(runGit(api, commit(staged === 0)));

  return (
    <div className="panel-form" aria-busy={busy}>
      <textarea
        aria-label="Commit message"
        placeholder="Commit message"
        rows={3}
        data-panel-focus
        value={message}
        onChange={(event) => writeMessage(messageKey(api.root), event.target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) =>
          key === "Enter" && (ctrlKey || metaKey) && submit()
        }
      />
      <button className="button primary" disabled={!ready} onClick={submit}>
        {staged > 0 ? `Commit ${count(staged, "staged file")}` : "Commit all changes"}
      </button>
      <UnsavedNote />
      <div className="git-actions">
        {GIT_ACTIONS.map(({ label, run }) => (
          <button
            key={label}
            className="button"
            disabled={busy}
            onClick={() => reportFailure(runGit(api, run))}
          >
            {label}
          </button>
        ))}
      </div>
      {status.head && (
        <p className="muted clip" title={status.head.subject}>
          <code>{status.head.sha.slice(0, 7)}</code> {status.head.subject}
        </p>
      )}
      {status.stashes > 0 && <p className="muted">{count(status.stashes, "stash", "stashes")}</p>}
      {busy && <p className="muted">Working…</p>}
      {outcome && (
        <div className={outcome.ok ? "git-outcome" : "git-outcome failed"}>
          <pre role={outcome.ok ? "status" : "alert"} aria-label="Git’s answer">
            {outcome.error ? <Explanation error={outcome.error} /> : outcome.summary || "Done."}
          </pre>
          <IconButton
            icon={X}
            label="Dismiss"
            onClick={() => useGitWork.setState({ outcome: null })}
          />
        </div>
      )}
    </div>
  );
}
