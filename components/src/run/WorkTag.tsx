// Says that a run's work is committed, undone or elsewhere.
import type { Run } from "@sidebench/client";
import { workNote } from "@sidebench/client/display/commits";
import { HUNK_ELSEWHERE } from "@sidebench/client/display/hunks";

export function WorkTag({ work }: Pick<Run, "work">) {
  const note = workNote(work);
  if (!note) return null;
  return (
    <span className={`work-tag ${work}`} title={work === "elsewhere" ? HUNK_ELSEWHERE : undefined}>
      {note}
    </span>
  );
}
