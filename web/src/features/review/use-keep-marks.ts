// The hunks of a run that the user has marked to keep. All browser tabs share the marks.
import type { DiffHunk, FileDiff } from "@sidebench/client";
import { useMemo } from "react";
import { digest } from "../../shared/lib/digest";
import { readStored, useStored, writeStored } from "../../shared/lib/stored";

const KEY = "kept";
/** Only the newest marks are kept, since unsaved text needs the same storage. */
const MAX_MARKS = 5_000;

function marksIn(stored: unknown): Set<string> {
  return new Set(Array.isArray(stored) ? stored.map(String) : []);
}

/** A mark names a hunk by its text, because an apply gives the hunk another id. */
function marksByHunk(runId: string, diffs: FileDiff[]): Map<DiffHunk["id"], string> {
  const marks = new Map<DiffHunk["id"], string>();
  const repeats = new Map<string, number>();
  for (const { path, hunks } of diffs) {
    for (const { id, note, removed_text, added_text } of hunks) {
      const text = digest(JSON.stringify([path, note, removed_text, added_text]));
      const repeat = repeats.get(text) ?? 0;
      repeats.set(text, repeat + 1);
      marks.set(id, `${runId}:${text}:${repeat}`);
    }
  }
  return marks;
}

export function useKeepMarks(runId: string, diffs: FileDiff[]) {
  const stored = useStored(KEY);
  const marks = useMemo(() => marksIn(stored), [stored]);
  const byHunk = useMemo(() => marksByHunk(runId, diffs), [runId, diffs]);
  const markOf = ({ id }: DiffHunk) => byHunk.get(id) ?? id;

  function set(hunks: DiffHunk[], isKept: boolean) {
    const next = marksIn(readStored(KEY));
    for (const hunk of hunks) {
      if (isKept) next.add(markOf(hunk));
      else next.delete(markOf(hunk));
    }
    writeStored(KEY, [...next].slice(-MAX_MARKS));
  }

  return { has: (hunk: DiffHunk) => marks.has(markOf(hunk)), set };
}
