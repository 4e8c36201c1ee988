// An agent's question, as a form. It never takes the focus by itself.
import type { Question, QuestionField } from "@sidebench/client";
import {
  entriesFor,
  entryOf,
  keepEntries,
  type Entries,
  type FieldEntry,
  type KeptEntries,
} from "@sidebench/client/display/questions";
import { MessageCircleQuestion } from "lucide-react";
import { useState, type ReactNode } from "react";
import { modKeyLabel, onModEnter } from "../base/keys";
import { QuestionFieldView } from "./QuestionFieldView";

interface Props {
  /** The parent keys this component by the question's id, so that no secret goes to the next one. */
  question: Question;
  asker: ReactNode;
  kept: KeptEntries | null | undefined;
  onKeep: (kept: KeptEntries) => void;
  isReady: boolean;
  /** Why the last answer was not taken. */
  failure: ReactNode;
  /** Null declines. */
  onAnswer: (entries: Entries | null) => void;
  /** What follows the buttons. */
  children?: ReactNode;
}

export function QuestionForm(props: Props) {
  const { question, asker, kept, onKeep, isReady, failure, onAnswer, children } = props;
  // These stay in memory, because the host stores the others.
  const [secrets, setSecrets] = useState<Entries>({});
  const plain = entriesFor(question, kept);
  const entries = { ...plain, ...secrets };

  function enter({ name, secret }: QuestionField, entry: FieldEntry) {
    if (secret) setSecrets({ ...secrets, [name]: entry });
    else onKeep(keepEntries(question, { ...plain, [name]: entry }));
  }

  return (
    <section
      className="permission question"
      aria-label="Question"
      tabIndex={0}
      onKeyDown={onModEnter(() => isReady && onAnswer(entries))}
    >
      <header role="alert">
        <MessageCircleQuestion size={14} className="warning-text" />
        <p className="as-typed">
          {asker} asks: <strong>{question.message}</strong>
        </p>
      </header>
      <div className="request">
        {question.fields.map((field) => (
          <QuestionFieldView
            key={field.name}
            field={field}
            entry={entryOf(field, entries)}
            onChange={(entry) => enter(field, entry)}
          />
        ))}
      </div>
      {failure}
      <div className="buttons">
        <button
          className="button primary"
          title={modKeyLabel("Enter")}
          disabled={!isReady}
          onClick={() => onAnswer(entries)}
        >
          Answer
        </button>
        <button className="button" disabled={!isReady} onClick={() => onAnswer(null)}>
          Decline
        </button>
        {children}
      </div>
    </section>
  );
}
