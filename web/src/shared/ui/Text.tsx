// Text with its matches or commands marked, and paths shown name first.
import { readable } from "@sidebench/client/display/words";
import type { ReactNode } from "react";
import { baseName, parentOf } from "../lib/paths";

/** A range of code points, as the daemon counts them. */
export interface Span {
  start: number;
  end: number;
}

interface HighlightedProps {
  text: string;
  /** The spans must be in order, and must not overlap. */
  spans: Span[];
  /** How many code points come before `text` in the string that the spans refer to. */
  offset?: number;
}

export function Highlighted({ text, spans, offset = 0 }: HighlightedProps) {
  const points = Array.from(text);
  const parts: ReactNode[] = [];
  let at = 0;
  for (const span of spans) {
    const start = Math.max(span.start - offset, at);
    const end = Math.min(span.end - offset, points.length);
    if (end <= start) continue;
    parts.push(points.slice(at, start).join(""));
    parts.push(<mark key={start}>{points.slice(start, end).join("")}</mark>);
    at = end;
  }
  return <>{[...parts, points.slice(at).join("")]}</>;
}

/** Shows the parts of a message that are between backticks as code. */
export function WithCode({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>));
}

export function PathLabel(props: { path: string; spans?: Span[] }) {
  const { spans = [] } = props;
  const path = readable(props.path);
  const folder = parentOf(path);
  const offset = folder === "" ? 0 : Array.from(folder).length + 1;
  return (
    <span className="path-label clip" title={path}>
      <span className="name">
        <Highlighted text={baseName(path)} spans={spans} offset={offset} />
      </span>{" "}
      <span className="muted">
        <Highlighted text={folder} spans={spans} />
      </span>
    </span>
  );
}
