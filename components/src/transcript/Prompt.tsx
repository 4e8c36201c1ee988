// Shows a prompt, with the line comments and attachments that were sent with it.
import type { Attachment, LineComment, Run } from "@sidebench/client";
import { hasFailed, RUN_STATES } from "@sidebench/client/display/runs";
import type { ReactNode } from "react";
import { FileLink } from "../base/FileLink";
import { Time } from "../base/Time";
import { SentAttachments } from "./SentAttachments";

interface Props {
  runId: string;
  text: string;
  /** The prompt's message or its invocation. */
  extras: { comments?: LineComment[]; attachments?: Attachment[]; at?: string };
  status: Run["status"] | "unsent" | "steered";
  children?: ReactNode;
}

export function Prompt({ runId, text, extras, status, children }: Props) {
  const { comments = [], attachments = [], at } = extras;
  const note = noteOn(status);
  const isBlank = !text && comments.length + attachments.length === 0;
  return (
    <article className={`prompt ${status}`} aria-label="Prompt">
      <span className="when muted">
        {note && <span className="note">{note}</span>}
        {at && <Time at={at} />}
      </span>
      {text && <p className="as-typed">{text}</p>}
      {isBlank && <p className="muted">Review comments</p>}
      {comments.map(({ path, line, text }, index) => (
        <p key={index} className="as-typed">
          <FileLink path={path} line={line} /> {text}
        </p>
      ))}
      <SentAttachments runId={runId} all={attachments} />
      {children}
    </article>
  );
}

function noteOn(status: Props["status"]): string | null {
  if (status === "unsent") return "not sent";
  if (status === "steered") return "steered the turn";
  const isNotable = status === "queued" || status === "cancelled" || hasFailed({ status });
  return isNotable ? RUN_STATES[status] : null;
}
