// The box for a run's next prompt. What is put in it is kept until it is sent.
import {
  canBeSent,
  findPaths,
  promptFields,
  withoutSent,
  type Draft,
  type LineComment,
  type Run,
} from "@sidebench/client";
import { hasFailed, isLive, progressOf } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { FollowUpBox } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { updateStoredDraft, useStoredDraft } from "../../shared/lib/stored-draft";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { followUpKey } from "./actions";

interface Props {
  run: Run;
  /** Line comments to send with the prompt. They are read at the moment of sending. */
  comments?: { count: number; read: () => LineComment[] };
  onSent?: () => void;
}

const RESUME_PROMPT = "Continue from where you stopped.";

export function FollowUp({ run, comments, onSent }: Props) {
  const { client } = useWorkspace().api;
  const key = followUpKey(run.id);
  const draft = useStoredDraft(key);
  const abilities = useOperation("runs::abilities", { run_id: run.id }).data?.abilities ?? null;
  const unfinished = isLive(run) ? null : progressOf(run);
  const resumes = (hasFailed(run) || unfinished !== null) && !comments && !canBeSent(draft);
  const sending = useMutation({
    mutationFn: ({ sent, steer }: { sent: Draft; steer: boolean }) =>
      client.call("runs::resume", {
        run_id: run.id,
        ...promptFields(resumes && !unfinished ? { ...sent, text: RESUME_PROMPT } : sent),
        comments: comments?.read(),
        steer,
        // Only "Go on" takes the steps that a playbook has left.
        prompt_only: !(resumes && unfinished),
      }),
    onSuccess: (_, { sent }) => {
      updateStoredDraft(key, (now) => withoutSent(now, sent));
      onSent?.();
    },
  });

  function labelWithoutText(verb: string): string {
    if (comments) return `${verb} ${count(comments.count, "comment")}`;
    return unfinished ? "Go on" : "Resume";
  }

  return (
    <FollowUpBox
      run={run}
      draft={draft}
      update={(change) => updateStoredDraft(key, change)}
      abilities={abilities}
      findFiles={(query) => findPaths(client, run.work_root ?? run.root, query)}
      placeholder={comments ? "Add a message, if you like" : placeholderOf(run, unfinished)}
      labelWithoutText={comments || resumes ? labelWithoutText : undefined}
      isSending={sending.isPending}
      failure={<ErrorMessage error={sending.error} />}
      onSend={(sent, steer) => sending.mutate({ sent, steer })}
    />
  );
}

function placeholderOf(run: Run, unfinished: string | null): string | undefined {
  if (unfinished) return `Go on from ${unfinished}, or type a follow-up`;
  return hasFailed(run) ? RESUME_PROMPT : undefined;
}
