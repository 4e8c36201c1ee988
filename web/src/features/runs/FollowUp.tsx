// The box for a run's next prompt. What is typed in it is kept until it is sent.
import type { LineComment, Run } from "@sidebench/client";
import { hasFailed, isLive, progressOf } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { useMutation } from "@tanstack/react-query";
import { submitOnModEnter } from "../../shared/lib/keys";
import { modKeyLabel } from "../../shared/lib/shortcuts";
import { storedText, useStoredText } from "../../shared/lib/stored";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { Form } from "../../shared/ui/Form";
import { TextBox } from "../../shared/ui/TextBox";
import { useWorkspace } from "../../shared/workspace/context";

interface Props {
  run: Run;
  /** Line comments to send with the prompt. They are read at the moment of sending. */
  comments?: { count: number; read: () => LineComment[] };
  onSent?: () => void;
}

const RESUME_PROMPT = "Continue from where you stopped.";

export function FollowUp({ run, comments, onSent }: Props) {
  const { client } = useWorkspace().api;
  const key = `follow-up:${run.id}`;
  const [text, setText] = useStoredText(key);
  const unfinished = isLive(run) ? null : progressOf(run);
  const resumes = (hasFailed(run) || unfinished !== null) && !comments && text.trim() === "";
  const sending = useMutation({
    mutationFn: (typed: string) =>
      client.call("runs::resume", {
        run_id: run.id,
        prompt: resumes && !unfinished ? RESUME_PROMPT : typed.trim(),
        comments: comments?.read(),
        // Only "Go on" takes the steps that a playbook has left.
        prompt_only: !(resumes && unfinished),
      }),
    onSuccess: (_, typed) => {
      // Text that was typed during the request stays in the box.
      const now = storedText(key);
      if (now.startsWith(typed)) setText(now.slice(typed.length));
      onSent?.();
    },
  });
  const ready = (resumes || comments !== undefined || text.trim() !== "") && !sending.isPending;
  const resumeVerb = unfinished ? "Go on" : "Resume";
  const sendVerb = isLive(run) ? "Queue" : "Send";
  const verb = resumes ? resumeVerb : sendVerb;

  return (
    <Form
      className="follow-up"
      onKeyDown={submitOnModEnter}
      onSubmit={() => {
        if (ready) sending.mutate(text);
      }}
    >
      <ErrorMessage error={sending.error} />
      <TextBox
        aria-label="Follow-up"
        placeholder={comments ? "Add a message, if you like" : placeholderOf(run, unfinished)}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <button className="button primary" title={modKeyLabel("Enter")} disabled={!ready}>
        {comments ? `${verb} ${count(comments.count, "comment")}` : verb}
      </button>
    </Form>
  );
}

function placeholderOf(run: Run, unfinished: string | null): string {
  if (unfinished) return `Go on from ${unfinished}, or type a follow-up`;
  if (hasFailed(run)) return RESUME_PROMPT;
  return `${isLive(run) ? "Queue a follow-up" : "Follow up"} (${modKeyLabel("Enter")})`;
}
