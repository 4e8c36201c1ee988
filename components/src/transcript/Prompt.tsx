// Shows a prompt, with the line comments that were sent with it.
import type { LineComment, Run } from "@sidebench/client";
import { hasFailed, RUN_STATES } from "@sidebench/client/display/runs";
import { FileLink } from "../base/FileLink";
import { Time } from "../base/Time";

interface Props {
  text: string;
  comments?: LineComment[];
  at?: string;
  status: Run["status"];
}

export function Prompt({ text, comments = [], at, status }: Props) {
  const notable = status === "queued" || status === "cancelled" || hasFailed({ status });
  return (
    <article className={`prompt ${status}`} aria-label="Prompt">
      <span className="when muted">
        {notable && <span>{RUN_STATES[status]}</span>}
        {at && <Time at={at} />}
      </span>
      {text && <p className="as-typed">{text}</p>}
      {!text && comments.length === 0 && <p className="muted">Review comments</p>}
      {comments.map(({ path, line, text }, index) => (
        <p key={index} className="as-typed">
          <FileLink path={path} line={line} /> {text}
        </p>
      ))}
    </article>
  );
}
