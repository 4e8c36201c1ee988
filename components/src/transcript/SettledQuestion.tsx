// A question that is no longer open, with what became of it.
import type { MessageOf } from "@sidebench/client";
import { MessageCircleQuestion } from "lucide-react";
import { Fragment } from "react";

export function SettledQuestion({ question }: { question: MessageOf<"question"> }) {
  const { message, outcome, answers } = question;
  return (
    <article className="settled-question" aria-label="Earlier question">
      <header>
        <MessageCircleQuestion size={14} className="muted" />
        <p className="as-typed grow">{message}</p>
        <span className="muted outcome">{outcome}</span>
      </header>
      {answers.length > 0 && (
        <dl>
          {answers.map(({ title, text }, index) => (
            <Fragment key={index}>
              <dt className="muted">{title}</dt>
              <dd className="as-typed">{text}</dd>
            </Fragment>
          ))}
        </dl>
      )}
    </article>
  );
}
