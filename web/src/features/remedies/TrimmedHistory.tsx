// What a `history_trimmed` item means, and the files that lost versions.
import type { AttentionItem } from "@sidebench/client";
import { ABOUT_TRIMMED, filesHeading } from "@sidebench/client/display/attention";
import { readable } from "@sidebench/client/display/words";

export function TrimmedHistory({ item }: { item: AttentionItem }) {
  return (
    <>
      <p className="muted">{ABOUT_TRIMMED}</p>
      {item.paths.length > 0 && (
        <>
          <h3>{filesHeading(item)} lost history</h3>
          <ul className="noted-files" aria-label="Files">
            {item.paths.map((path) => (
              <li key={path}>{readable(path)}</li>
            ))}
          </ul>
        </>
      )}
    </>
  );
}
