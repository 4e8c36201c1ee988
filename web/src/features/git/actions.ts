// Runs git operations one at a time, and keeps the last result for the panel.
import type { WorkspaceClient } from "@sidebench/client";
import { create } from "zustand";
import { refetch } from "../../shared/daemon/queries";
import { ask } from "../../shared/ui/Dialogs";
import { forgetMessage, messageKey, readMessage, writeMessage } from "./messages";

interface Outcome {
  ok: boolean;
  summary: string;
  /** Set if the request itself failed, in which case git has said nothing. */
  error?: unknown;
}

type GitTask = (api: WorkspaceClient) => Promise<Outcome | null>;

/** This state is global, so that work in progress survives a switch of panels. */
export const useGitWork = create(() => ({
  busy: false,
  outcome: null as Outcome | null,
}));

export async function runGit(api: WorkspaceClient, task: GitTask): Promise<void> {
  if (useGitWork.getState().busy) return;
  useGitWork.setState({ busy: true, outcome: null });
  const outcome = await task(api).catch((error: unknown) => ({
    ok: false,
    summary: "",
    error,
  }));
  useGitWork.setState({ busy: false, outcome });
  refetch("editor::git::status");
}

export function commit(stage_all: boolean): GitTask {
  return async (api) => {
    const key = messageKey(api.root);
    const message = readMessage(key);
    const { committed, summary } = await api.call("editor::git::commit", { message, stage_all });
    if (committed) forgetMessage(key, message);
    return { ok: committed, summary };
  };
}

const undoCommit: GitTask = async (api) => {
  const { head, upstream, ahead } = await api.call("editor::git::status", {});
  if (!head) return { ok: false, summary: "There is no commit to undo." };
  const pushed = upstream && ahead === 0 ? ` It is already on ${upstream}.` : "";
  const effect = head.is_merge
    ? "is a merge. It and the commits that it brought in are taken off the branch, and all their changes stay staged. Committing those again makes one ordinary commit, not a merge."
    : "is taken off the branch, and its changes stay staged.";
  const title = head.is_merge ? "Undo the last commit, a merge?" : "Undo the last commit?";
  const detail = `“${head.subject}” ${effect}${pushed}`;
  if (!(await ask({ title, detail, choices: ["Undo commit"] }))) {
    return null;
  }
  // `expected_sha` stops this from undoing a commit that an agent made while the dialog was open.
  const { message } = await api.call("editor::git::undo-commit", { expected_sha: head.sha });
  const key = messageKey(api.root);
  if (readMessage(key) === "") writeMessage(key, message.trimEnd());
  return { ok: true, summary: `Undid “${head.subject}”.` };
};

export const GIT_ACTIONS: { label: string; run: GitTask }[] = [
  { label: "Fetch", run: (api) => api.call("editor::git::sync", { action: "fetch" }) },
  { label: "Pull", run: (api) => api.call("editor::git::sync", { action: "pull" }) },
  { label: "Push", run: (api) => api.call("editor::git::sync", { action: "push" }) },
  { label: "Stash", run: (api) => api.call("editor::git::stash", { action: "push" }) },
  { label: "Pop stash", run: (api) => api.call("editor::git::stash", { action: "pop" }) },
  { label: "Undo commit", run: undoCommit },
];
