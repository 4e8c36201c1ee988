// Shows one file's patch in a card, as in a transcript.
import { count } from "@sidebench/client/display/words";
import { useMemo, useState } from "react";
import { FileLink } from "../base/FileLink";
import { LineCounts } from "./LineCounts";
import { LineTable } from "./LineTable";
import { parsePatch } from "./patch";

const FIRST_LINES = 14;

interface Props {
  path: string;
  patch: string;
  truncated?: boolean;
  /** Shows every line from the start. */
  whole?: boolean;
}

export function DiffCard({ path, patch, truncated, whole = false }: Props) {
  // The first hunk's header is dropped, because the line numbers say the same.
  const lines = useMemo(() => parsePatch(patch).slice(1), [patch]);
  const [opened, setOpened] = useState(whole);
  const shown = opened || lines.length <= FIRST_LINES + 4 ? lines : lines.slice(0, FIRST_LINES);
  const total = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <section className="diff-card patch" aria-label={path}>
      <header>
        <FileLink path={path} />
        {truncated && (
          <span className="warning-text">Not shown in full: it is long, or may hold secrets</span>
        )}
        <span className="spacer" />
        <LineCounts added={total("added")} removed={total("removed")} />
      </header>
      {lines.length > 0 && <LineTable lines={shown} />}
      {shown.length < lines.length && (
        <button className="rest" aria-expanded={false} onClick={() => setOpened(true)}>
          {count(lines.length - shown.length, "more line")}
        </button>
      )}
    </section>
  );
}
