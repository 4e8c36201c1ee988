// Shows a patch as a diff. A line's number leads to that line in the file.
import { LineTable, parsePatch, type OnLine } from "@sidebench/components";
import { useMemo, useRef } from "react";
import { reportFailure } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";
import { useTabFocus } from "../workspace/tab-hooks";

interface Patch {
  patch: string;
  whenEmpty: string;
}

/** A patch that fills its tab. */
export function PatchView({ path, ...patch }: Patch & { path: string }) {
  const { tabs } = useWorkspace();
  const scroller = useRef<HTMLDivElement>(null);
  useTabFocus(() => scroller.current?.focus());
  return (
    <div className="patch" tabIndex={0} ref={scroller}>
      <PatchTable
        {...patch}
        onLine={(line) => reportFailure(tabs.open(path, { place: { line } }))}
      />
    </div>
  );
}

export function PatchTable({ patch, whenEmpty, onLine }: Patch & { onLine?: OnLine }) {
  const lines = useMemo(() => parsePatch(patch), [patch]);
  if (lines.length === 0) return <p className="empty">{whenEmpty}</p>;
  return <LineTable lines={lines} onLine={onLine} />;
}
