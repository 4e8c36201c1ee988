// The lines of a `joined` item, as the repair left them.
import type { AttentionItem } from "@sidebench/client";
import { ABOUT_JOINED } from "@sidebench/client/display/attention";
import { LineTable } from "@sidebench/components";

export function JoinedLines({ item: { lines, line } }: { item: AttentionItem }) {
  return (
    <>
      <p className="muted">{ABOUT_JOINED}</p>
      <div className="diff-card patch">
        <LineTable
          lines={lines.map((text, at) => ({ kind: "context", text, newLine: (line ?? 1) + at }))}
        />
      </div>
    </>
  );
}
