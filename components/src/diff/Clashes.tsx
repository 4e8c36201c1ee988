// Both sides of the lines that a stale write and an earlier edit each changed. Either may be the one
// that was kept: an agent's stale write gives way, and the person's stale save does not.
import type { AttentionItem } from "@sidebench/client";
import { ClashSide } from "./ClashSide";

export function Clashes({ conflicts }: Pick<AttentionItem, "conflicts">) {
  return conflicts.map(({ base, kept, dropped }, index) => (
    <div key={index} className="clash settled" role="group" aria-label="Clash">
      <div className="sides">
        <figure className="kept" aria-label="Kept">
          <figcaption>Kept in the file</figcaption>
          <ClashSide text={kept} />
        </figure>
        <figure className="dropped" aria-label="Left out">
          <figcaption>Left out</figcaption>
          <ClashSide text={dropped} />
        </figure>
      </div>
      {base !== "" && (
        <details>
          <summary>Before either change</summary>
          <pre>{base}</pre>
        </details>
      )}
    </div>
  ));
}
