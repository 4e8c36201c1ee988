// Both sides of the lines that a stale write and an earlier edit each changed.
import type { AttentionItem } from "@sidebench/client";
import { ClashSide } from "./ClashSide";

export function Clashes({ conflicts }: Pick<AttentionItem, "conflicts">) {
  return conflicts.map(({ base, kept, dropped }, index) => (
    <div key={index} className="clash settled" role="group" aria-label="Clash">
      <div className="sides">
        <figure className="kept" aria-label="Kept">
          <figcaption>The earlier edit, kept</figcaption>
          <ClashSide text={kept} />
        </figure>
        <figure className="dropped" aria-label="Left out">
          <figcaption>The agent's version, left out</figcaption>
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
