// Shows a patch as a diff. A line's number leads to that line in the file.
import { useMemo, useRef } from "react";
import { count } from "../lib/words";
import { useTabFocus } from "../tabs/hooks";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { parsePatch } from "./patch";

const MAX_LINES = 5_000;
const SIGNS: Record<string, string> = { added: "+", removed: "−" };

export function PatchView({
  path,
  patch,
  whenEmpty,
}: {
  path: string;
  patch: string;
  whenEmpty: string;
}) {
  const { tabs } = useWorkspace();
  const lines = useMemo(() => parsePatch(patch), [patch]);
  const scroller = useRef<HTMLDivElement>(null);
  useTabFocus(() => scroller.current?.focus());

  if (lines.length === 0) return <p className="empty">{whenEmpty}</p>;
  return (
    <div className="patch" tabIndex={0} ref={scroller}>
      <table aria-label="Diff">
        <tbody>
          {lines.slice(0, MAX_LINES).map(({ kind, text, oldLine, newLine: line }, index) => (
            <tr key={index} className={kind}>
              <td className="line-number">{oldLine}</td>
              <td className="line-number">
                {line !== undefined && (
                  <button
                    tabIndex={-1}
                    title="Go to this line"
                    onClick={() => reporting(tabs.open(path, { place: { line } }))}
                  >
                    {line}
                  </button>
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
    </div>
  );
}
