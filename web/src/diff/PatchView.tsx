// Shows a patch as a diff. A line's number leads to that line in the file.
import { useMemo, useRef } from "react";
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

export function LineTable({ lines, onLine }: { lines: PatchLine[]; onLine?: OnLine }) {
  return (
    <>
      <table aria-label="Diff">
        <tbody>
          {lines.slice(0, MAX_LINES).map(({ kind, text, oldLine, newLine: line }, index) => (
            <tr key={index} className={kind}>
              <td className="line-number">{oldLine}</td>
              <td className="line-number">
                {line !== undefined && onLine ? (
                  <button tabIndex={-1} title="Go to this line" onClick={() => onLine(line)}>
                    {line}
                  </button>
                ) : (
                  line
                )}
              </td>
              <td className="sign">{SIGNS[kind]}</td>
              <td className="code">{text}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > MAX_LINES && (
        <p className="empty">{count(lines.length - MAX_LINES, "more line")} not shown.</p>
      )}
    </>
  );
}
