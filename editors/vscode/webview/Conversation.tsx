// The forms under a transcript: the agent's question, and the next prompt.
import type { Abilities, Question, Run } from "@sidebench/client";
import { nameOfRun } from "@sidebench/client/display/runs";
import { FollowUpBox, QuestionForm } from "@sidebench/components";
import { useEffect } from "react";
import { findFiles } from "./editor";
import { enter, updateDraft, useEntered } from "./entered";
import { focusForm } from "./focus";
import { useRequest } from "./use-request";

export const READ_ONLY = "This editor can only read. Answer in Sidebench's page.";

interface QuestionProps {
  run: Run;
  /** The parent keys this component by the question's id. */
  question: Question;
  isReady: boolean;
  isReadOnly: boolean;
}

export function OpenQuestion({ run, question, isReady, isReadOnly }: QuestionProps) {
  const { answer } = useEntered();
  const answering = useRequest();
  return (
    <QuestionForm
      question={question}
      asker={<span className="author">{nameOfRun(run)}</span>}
      kept={answer}
      onKeep={(kept) => enter({ answer: kept })}
      isReady={isReady && !answering.isPending}
      failure={answering.failure}
      onAnswer={(entries) => answering.start({ type: "answer", question, entries })}
    >
      {isReadOnly && <span className="muted">{READ_ONLY}</span>}
    </QuestionForm>
  );
}

export function FollowUp({ run, abilities }: { run: Run; abilities: Abilities | null }) {
  const { text, images, selections, options } = useEntered();
  const sending = useRequest();
  useEffect(focusForm, []);
  return (
    <FollowUpBox
      run={run}
      draft={{ text, images, selections, options }}
      update={updateDraft}
      abilities={abilities}
      findFiles={findFiles}
      isSending={sending.isPending}
      failure={sending.failure}
      onSend={(draft, steer) => sending.start({ type: "send", draft, steer })}
    />
  );
}
