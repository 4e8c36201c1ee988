// Answers an agent's question. What is entered is kept until the answer has been taken.
import { hasCode, type Question, type Run } from "@sidebench/client";
import { answerOf, type Entries, type KeptEntries } from "@sidebench/client/display/questions";
import { authorOfRun } from "@sidebench/client/display/runs";
import { QuestionForm } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { AuthorName } from "../../shared/authors/AuthorName";
import { useReadyAfterDelay } from "../../shared/lib/hooks";
import { useStored, writeStored } from "../../shared/lib/stored";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { RequestKeys } from "./RequestKeys";

interface Props {
  run: Run;
  /** The parent keys this component by the question's id. */
  question: Question;
  onAnswered?: () => void;
}

export function QuestionPrompt({ run, question, onAnswered }: Props) {
  const { client } = useWorkspace().api;
  const key = `answer:${run.id}`;
  const kept = useStored(key) as KeptEntries | null;
  const delayIsOver = useReadyAfterDelay();
  const answering = useMutation({
    mutationFn: async (entries: Entries | null) =>
      client.call("runs::answer", { run_id: run.id, ...answerOf(question, entries) }),
    onSuccess: () => {
      writeStored(key, null);
      onAnswered?.();
    },
    onError: (error) => {
      if (hasCode(error, "stale")) toast("That question was already answered or withdrawn.");
    },
  });
  return (
    <QuestionForm
      question={question}
      asker={<AuthorName author={authorOfRun(run)} />}
      kept={kept}
      onKeep={(entered) => writeStored(key, entered)}
      isReady={delayIsOver && !answering.isPending && !answering.isSuccess}
      failure={<ErrorMessage error={answering.error} />}
      onAnswer={answering.mutate}
    >
      <RequestKeys keys={{ Enter: "answer" }} />
    </QuestionForm>
  );
}
