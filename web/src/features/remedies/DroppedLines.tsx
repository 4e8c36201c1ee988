// The files of a `dropped_lines` item, and the lines that it quotes.
import type { AttentionItem } from "@sidebench/client";
import { filesHeading } from "@sidebench/client/display/attention";
import { FileLink, LineTable } from "@sidebench/components";

export function DroppedLines({ item }: { item: AttentionItem }) {
  const { paths, lines } = item;
  const isMany = paths.length > 1;
  return (
    <>
      <p className="muted">
        {isMany
          ? "One command dropped lines that others had written in these files."
          : "This change dropped lines that someone else had written."}{" "}
        That may have been meant, so Sidebench left it alone. Restoring puts them
        {isMany ? " all" : ""} back and keeps what is new.
      </p>
      {isMany && (
        <>
          <h3>{filesHeading(item)}</h3>
          <ul className="dropped-files" aria-label="Files">
            {paths.map((path) => (
              <li key={path} className="clip" title={path}>
                <FileLink path={path} />
              </li>
            ))}
          </ul>
          <h3>The first of the dropped lines</h3>
        </>
      )}
      <div className="diff-card patch unnumbered dropped-lines">
        <LineTable lines={lines.map((text) => ({ kind: "removed", text: text.trimEnd() }))} />
      </div>
    </>
  );
}
