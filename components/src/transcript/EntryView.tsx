// Chooses the view for each kind of entry, and holds the small ones.
import type { MessageOf, Run } from "@sidebench/client";
import { isLive } from "@sidebench/client/display/runs";
import { Brain, Info, ShieldCheck, ShieldX } from "lucide-react";
import { memo } from "react";
import { Collapsible } from "../base/Collapsible";
import { AgentText } from "./AgentText";
import type { Entry } from "./entries";
import { Output } from "./Output";
import { Prompt } from "./Prompt";
import { Repair } from "./Repair";
import { SettledQuestion } from "./SettledQuestion";
import { StepIcon } from "./StepIcon";
import { ToolCall } from "./ToolCall";

interface Props {
  entry: Entry;
  /** The status of the invocation that the entry belongs to. */
  status: Run["status"];
}

export const EntryView = memo(function EntryView({ entry, status }: Props) {
  switch (entry.kind) {
    case "prompt":
      return (
        <Prompt
          runId={entry.run_id}
          text={entry.text}
          extras={entry}
          status={entry.steered ? "steered" : status}
        />
      );
    case "text":
      return <AgentText text={entry.text} />;
    case "thought":
      return <Thought text={entry.text} />;
    case "plan":
      return <Plan steps={entry.entries} />;
    case "tool_call":
      return <ToolCall call={entry} live={isLive({ status })} />;
    case "permission":
      return <Answer answer={entry} />;
    case "question":
      return <SettledQuestion question={entry} />;
    case "repair":
      return <Repair repair={entry} />;
    case "notice":
      return (
        <p className="step notice">
          <Info size={14} /> <span>{entry.text}</span>
        </p>
      );
  }
});

function Thought({ text }: { text: string }) {
  const summary = (
    <>
      <Brain size={14} /> Thought
    </>
  );
  return (
    <div className="step thought">
      <Collapsible summary={summary}>
        <Output label="Thought" text={text.trim()} />
      </Collapsible>
    </div>
  );
}

function Plan({ steps }: { steps: MessageOf<"plan">["entries"] }) {
  if (steps.length === 0) return null;
  return (
    <ol className="plan" aria-label="Plan">
      {steps.map(({ content, status }, index) => (
        <li key={index} className={status}>
          <StepIcon status={status} /> {content}
        </li>
      ))}
    </ol>
  );
}

function Answer({ answer: { title, allowed, by } }: { answer: MessageOf<"permission"> }) {
  return (
    <p className="step">
      {allowed ? <ShieldCheck size={14} /> : <ShieldX size={14} className="error-text" />}
      <span className="clip" title={title}>
        {allowed ? "Allowed" : "Denied"}
        {by === null && " by the run's permissions"}: {title}
      </span>
    </p>
  );
}
