// The bar above an entry of the journal, which leads to the point just before it.
import type { PastPoint } from "../../shared/tabs/tab-kinds";
import { useWorkspace } from "../../shared/workspace/context";
import { rewindTo } from "./past";

export function PointBar({ label, point }: { label: string; point: PastPoint }) {
  const { tabs } = useWorkspace();
  return (
    <div className="pane-header point-bar" role="group" aria-label={label}>
      <span className="clip muted">{label}:</span>
      <button className="button" onClick={() => tabs.show({ kind: "past", point })}>
        Look at it
      </button>
      <button className="button" onClick={() => rewindTo(point)}>
        Rewind to it…
      </button>
    </div>
  );
}
