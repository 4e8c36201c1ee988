// The state of one review: which hunks the user keeps, which is current, and undoing them.
import type { DiffHunk, FileDiff, Run } from "@sidebench/client";
import { authorsToName, isByRun } from "@sidebench/client/display/authors";
import { isPresent } from "@sidebench/client/display/hunks";
import { nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { useMemo, useState } from "react";
import { baseName } from "../../shared/lib/paths";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { performOrPreview, showUndoPreview } from "../undo/actions";
import { blocksOf } from "./blocks";
import { useKeepMarks } from "./use-keep-marks";

export type Review = ReturnType<typeof useReview>;

export function useReview(run: Run, diffs: FileDiff[]) {
  const { api } = useWorkspace();
  const marks = useKeepMarks(run.id, diffs);
  const [cursor, setCursor] = useState<DiffHunk["id"] | null>(null);
  const files = useMemo(
    () => diffs.map((file) => ({ file, blocks: blocksOf(file.hunks, file.patch) })),
    [diffs],
  );
  const places = useMemo(
    () =>
      files.flatMap(({ file, blocks }, fileIndex) =>
        blocks
          .flatMap(({ pieces }) => pieces)
          .flatMap(({ hunk, lines }) => (hunk ? [{ hunk, lines, file, fileIndex }] : [])),
      ),
    [files],
  );
  const index = Math.max(
    places.findIndex(({ hunk }) => hunk.id === cursor),
    0,
  );

  const isKept = (hunk: DiffHunk) => isPresent(hunk) && marks.has(hunk);
  const isOpen = (hunk: DiffHunk) => isPresent(hunk) && !isKept(hunk);
  // Hunks that are elsewhere are included, so that the preview can say where they are.
  const isInRest = (hunk: DiffHunk) =>
    isByRun(hunk, run.id) && (isOpen(hunk) || hunk.state === "elsewhere");
  const idsOf = (hunks: DiffHunk[]) => hunks.map(({ id }) => id);

  return {
    runId: run.id,
    files,
    hunks: places.map(({ hunk }) => hunk),
    current: places[index],
    /** Whether the user has moved to a hunk, so that it should be in sight. */
    moved: cursor !== null,
    isKept,
    isOpen,
    isInRest,
    goTo: ({ id }: DiffHunk) => setCursor(id),

    step: (by: number) => {
      const place = places[Math.min(Math.max(index + by, 0), places.length - 1)];
      if (place) setCursor(place.hunk.id);
    },

    /** Keeps the hunks, or takes the mark off if all of them have it. */
    toggleKept: (hunks: DiffHunk[]) => marks.set(hunks, hunks.some(isOpen)),

    undoHunks: ({ path }: FileDiff, hunks: DiffHunk[]) => {
      const isRunsOwn = hunks.every((hunk) => authorsToName(hunk, run.id).length === 0);
      const by = isRunsOwn ? ` by ${nameOfRun(run)}` : "";
      const title = `Undo ${count(hunks.length, "hunk")}${by} in ${baseName(path)}`;
      const selection = { run_id: run.id, paths: [path], hunk_ids: idsOf(hunks) };
      reportFailure(performOrPreview(api, { verb: "Undo", title, selection }));
    },

    /** Previews the undo of one file or of the whole run, apart from the hunks that are kept. */
    undoRest: (file?: FileDiff) => {
      const hunks = (file ? [file] : diffs).flatMap((diff) => diff.hunks);
      const kept = hunks.filter(isKept).length;
      const title = [
        `Undo the work of ${nameOfRun(run)}`,
        file && ` in ${baseName(file.path)}`,
        kept > 0 && `, except ${count(kept, "kept hunk")}`,
      ];
      const hunk_ids = kept > 0 ? idsOf(hunks.filter(isInRest)) : undefined;
      const selection = { run_id: run.id, paths: file && [file.path], hunk_ids };
      showUndoPreview({ verb: "Undo", title: title.filter(Boolean).join(""), selection });
    },
  };
}
