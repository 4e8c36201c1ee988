// Shows a patch as a diff. A line's number leads to that line in the file.
import { useMemo, useRef, type ReactNode } from "react";
import { count } from "../lib/words";
import { useTabFocus } from "../tabs/hooks";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { parsePatch, type PatchLine } from "./patch";

const MAX_LINES = 5_000;
const SIGNS: Record<string, string> = { added: "+", removed: "−" };

interface Patch {
  patch: string;
  whenEmpty: string;
}

type OnLine = (line: number) => void;

/** A patch that fills its tab. */
export function PatchView({ path, ...patch }: Patch & { path: string }) {
  const { tabs } = useWorkspace();
  const scroller = useRef<HTMLDivElement>(null);
  useTabFocus(() => scroller.current?.focus());
  return (
    <div className="patch" tabIndex={0} ref={scroller}>
      <PatchTable {...patch} onLine={(line) => reporting(tabs.open(path, { place: { line } }))} />
    </div>
  );
}

export function PatchTable({ patch, whenEmpty, onLine }: Patch & { onLine?: OnLine }) {
  const lines = useMemo(() => parsePatch(patch), [patch]);
  if (lines.length === 0) return <p className="empty">{whenEmpty}</p>;
  return <LineTable lines={lines} onLine={onLine} />;
}

export interface Annotations {
  add: (line: PatchLine) => void;
  /** What stands under a line, or null. */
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
              // An empty comment goes when it loses the keyboard, which would move this button.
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
