// Shows a prompt, with the line comments that were sent with it.
import type { LineComment, Run } from "@sidebench/client";
import { hasFailed, RUN_STATES } from "@sidebench/client/display/runs";
import type { ReactNode } from "react";
import { FileLink } from "../base/FileLink";
import { Time } from "../base/Time";

interface Props {
  text: string;
  comments?: LineComment[];
  at?: string;
  status: Run["status"] | "unsent";
  children?: ReactNode;
}

export function Prompt({ text, comments = [], at, status, children }: Props) {
  const note = noteOn(status);
  return (
    <article className={`prompt ${status}`} aria-label="Prompt">
      <span className="when muted">
        {note && <span className="note">{note}</span>}
        {at && <Time at={at} />}
      </span>
      {text && <p className="as-typed">{text}</p>}
      {!text && comments.length === 0 && <p className="muted">Review comments</p>}
      {comments.map(({ path, line, text }, index) => (
        <p key={index} className="as-typed">
          <FileLink path={path} line={line} /> {text}
        </p>
      ))}
      {children}
    </article>
  );
}

function noteOn(status: Props["status"]): string | null {
  if (status === "unsent") return "not sent";
  const isNotable = status === "queued" || status === "cancelled" || hasFailed({ status });
  return isNotable ? RUN_STATES[status] : null;
}
