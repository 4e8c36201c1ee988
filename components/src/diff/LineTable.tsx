// Shows the lines of a diff with their numbers, and any comments between them.
import { count } from "@sidebench/client/display/words";
import type { ReactNode } from "react";
import type { PatchLine } from "./patch";

const MAX_LINES = 5_000;
const SIGNS: Record<string, string> = { added: "+", removed: "−" };

export type OnLine = (line: number) => void;

export interface Annotations {
  add: (line: PatchLine) => void;
  /** Renders the comments under a line, or null. */
  under: (line: PatchLine) => ReactNode;
}

interface TableProps {
  onLine?: OnLine;
  annotations?: Annotations;
}

export function LineTable({ lines, ...props }: TableProps & { lines: PatchLine[] }) {
  return (
    <>
      <table aria-label="Diff">
        <tbody>
          {lines.slice(0, MAX_LINES).map((line, index) => (
            <Line key={index} line={line} {...props} />
          ))}
        </tbody>
      </table>
      {lines.length > MAX_LINES && (
        <p className="empty">{count(lines.length - MAX_LINES, "more line")} not shown.</p>
      )}
    </>
  );
}

function Line({ line, onLine, annotations }: TableProps & { line: PatchLine }) {
  const { kind, text, oldLine, newLine } = line;
  const annotation = annotations?.under(line);
  return (
    <>
      <tr className={kind}>
        <td className="line-number">{oldLine}</td>
        <td className="line-number">
          {newLine !== undefined && onLine ? (
            <button tabIndex={-1} title="Go to this line" onClick={() => onLine(newLine)}>
              {newLine}
            </button>
          ) : (
            newLine
          )}
          {annotations && (
            <button
              className="annotate"
              tabIndex={-1}
              aria-label="Comment on this line"
              title="Comment on this line"
              // Prevents a blur, which would remove an empty comment and move this button before
              // the click.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => annotations.add(line)}
            />
          )}
        </td>
        <td className="sign">{SIGNS[kind]}</td>
        <td className="code">{text}</td>
      </tr>
      {annotation && (
        <tr>
          <td className="line-number" />
          <td className="annotation" colSpan={3}>
            {annotation}
          </td>
        </tr>
      )}
    </>
  );
}
