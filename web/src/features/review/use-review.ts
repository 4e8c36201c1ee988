// The state of one review: which hunks the user keeps, which is current, and undoing them.
import type { DiffHunk, FileDiff, Run } from "@sidebench/client";
import { authorsToName, isByRun } from "@sidebench/client/display/authors";
import { isPresent } from "@sidebench/client/display/hunks";
import { nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { useMemo, useState } from "react";
import { pagesOf } from "../../shared/lib/pages";
import { baseName } from "../../shared/lib/paths";
import { pageAt } from "../../shared/ui/Pager";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { performOrPreview, showUndoPreview } from "../undo/actions";
import { hunksInOrder } from "./blocks";
import { useKeepMarks } from "./use-keep-marks";

const FILES_AT_ONCE = 30;

export type Review = ReturnType<typeof useReview>;

interface Place {
  hunk: DiffHunk;
  file: FileDiff;
  pageIndex: number;
}

function placesOf(pages: FileDiff[][]): Place[] {
  const places: Place[] = [];
  for (const [pageIndex, files] of pages.entries()) {
    for (const file of files) {
      for (const hunk of hunksInOrder(file)) places.push({ hunk, file, pageIndex });
    }
  }
  return places;
}

export function useReview(run: Run, diffs: FileDiff[]) {
  const { api } = useWorkspace();
  const marks = useKeepMarks(run.id, diffs);
  const [cursor, setCursor] = useState<DiffHunk["id"] | null>(null);
  const [turnedTo, setTurnedTo] = useState(0);
  const pages = useMemo(() => pagesOf(diffs, FILES_AT_ONCE), [diffs]);
  const places = useMemo(() => placesOf(pages), [pages]);
  // The page follows the chosen hunk, also when a live run puts other files before it.
  const chosen = places.find(({ hunk }) => hunk.id === cursor);
  const page = pageAt(pages, chosen?.pageIndex ?? turnedTo);
  const current = chosen ?? places.find(({ pageIndex }) => pageIndex === page.index);

  function goTo({ id }: DiffHunk) {
    const place = places.find(({ hunk }) => hunk.id === id);
    if (place) setTurnedTo(place.pageIndex);
    setCursor(id);
  }

  const isKept = (hunk: DiffHunk) => isPresent(hunk) && marks.has(hunk);
  const isOpen = (hunk: DiffHunk) => isPresent(hunk) && !isKept(hunk);
  // Hunks that are elsewhere are included, so that the preview can say where they are.
  const isInRest = (hunk: DiffHunk) =>
    isByRun(hunk, run.id) && (isOpen(hunk) || hunk.state === "elsewhere");
  const idsOf = (hunks: DiffHunk[]) => hunks.map(({ id }) => id);

  return {
    runId: run.id,
    hunks: places.map(({ hunk }) => hunk),
    page: {
      ...page,
      turnTo: (index: number) => {
        setTurnedTo(index);
        setCursor(null);
      },
    },
    /** The hunk that the keys act on. It is always on the page. */
    current,
    /** Whether the user has moved to a hunk, so that it should be in sight. */
    moved: cursor !== null,
    isKept,
    isOpen,
    isInRest,
    goTo,

    step: (by: number) => {
      const place = current && (places[places.indexOf(current) + by] ?? current);
      if (place) goTo(place.hunk);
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
