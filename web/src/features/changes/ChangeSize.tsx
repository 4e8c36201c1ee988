// A change's size in a row: its line counts, or for a kept file its bytes.
import type { Change } from "@sidebench/client";
import { describeKept, keptLabel } from "@sidebench/client/display/kept";
import { LineCounts } from "@sidebench/components";

export function ChangeSize({ change }: { change: Change }) {
  const { kept } = change;
  if (!kept) return <LineCounts {...change} />;
  const tone = kept.state === "kept" ? "muted" : "warning-text";
  return (
    <span className={`kept-size ${tone}`} title={describeKept(kept)}>
      {keptLabel(kept)}
    </span>
  );
}
