// The draft comments of one review, kept in this browser until they are sent.
import type { FileDiff } from "@sidebench/client";
import type { PatchLine } from "@sidebench/components";
import { useMemo, useRef, useState } from "react";
import { readStored, storedText, useStored, writeStored } from "../../shared/lib/stored";
import { blocksOfFile } from "./blocks";
import {
  anchorsOf,
  commentOf,
  draftsIn,
  placeComment,
  type Draft,
  type PlacedComment,
} from "./comments";

export type Comments = ReturnType<typeof useComments>;

/** Each text is stored apart from the list, so that typing does not render the whole review. */
export function textKey({ id }: Draft): string {
  return `comment:${id}`;
}

export function useComments(runId: string, diffs: FileDiff[], shown: FileDiff[]) {
  const key = `comments:${runId}`;
  const stored = useStored(key);
  const { anchors, all } = useMemo(() => {
    const drafts = draftsIn(stored);
    // A run may have thousands of files, so only those that are shown or have a draft are laid out.
    const paths = new Set([...shown, ...drafts].map(({ path }) => path));
    const files = diffs.filter(({ path }) => paths.has(path));
    const anchors = anchorsOf(files.map((file) => ({ file, blocks: blocksOfFile(file) })));
    return { anchors, all: drafts.map((draft) => placeComment(draft, anchors)) };
  }, [stored, diffs, shown]);
  const [editing, setEditing] = useState<Draft["id"] | null>(null);
  const sent = useRef<[Draft, string][]>([]);

  function update(change: (drafts: Draft[]) => Draft[]) {
    const drafts = change(draftsIn(readStored(key)));
    writeStored(key, drafts.length > 0 ? drafts : null);
  }

  function remove(draft: Draft) {
    update((drafts) => drafts.filter(({ id }) => id !== draft.id));
    writeStored(textKey(draft), null);
  }

  return {
    all,
    /** The draft that has the focus. It keeps the focus when a change to the file moves its box. */
    editing,
    setEditing,
    remove,

    /** Starts a comment, or goes to the one that the line has. */
    add: (line: PatchLine) => {
      const anchor = anchors.get(line);
      const existing = all.find(({ under }) => under === line)?.draft.id;
      const id = existing ?? crypto.randomUUID();
      if (anchor && !existing) update((drafts) => [...drafts, { ...anchor, id }]);
      setEditing(id);
    },

    move: ({ draft: { id, path }, under }: PlacedComment, by: 1 | -1) => {
      const lines = [...anchors].filter(([, anchor]) => anchor.path === path);
      const anchor = lines[lines.findIndex(([line]) => line === under) + by]?.[1];
      if (!anchor) return;
      update((drafts) => drafts.map((draft) => (draft.id === id ? { ...anchor, id } : draft)));
      setEditing(id);
    },

    /** The comments to send, in the order of files and lines. */
    read: () => {
      sent.current = all.map(({ draft }) => [draft, storedText(textKey(draft))]);
      return all
        .filter(({ draft }) => storedText(textKey(draft)).trim() !== "")
        .map((placed) => commentOf(placed, storedText(textKey(placed.draft))))
        .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
    },

    /** Drops the drafts that were last read, except any that has been edited since. */
    dropSent: () => {
      for (const [draft, text] of sent.current) {
        if (storedText(textKey(draft)) === text) remove(draft);
      }
    },
  };
}
