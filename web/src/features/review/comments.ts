// Where a draft comment belongs in a review. It follows its line when the file changes above it.
import type { LineComment } from "@sidebench/client";
import type { PatchLine } from "@sidebench/components";
import type { Block } from "./blocks";

/** The line that a comment is on. A removed line has the number of the place where it was. */
export interface Anchor {
  path: string;
  line: number;
  quote: string;
  removed: boolean;
}

export type Draft = Anchor & { id: string };

export type Anchors = Map<PatchLine, Anchor>;

/** Every line that can take a comment, in the order shown. */
export function anchorsOf(files: { file: { path: string }; blocks: Block[] }[]): Anchors {
  const anchors: Anchors = new Map();
  for (const { file, blocks } of files) {
    let near = 1;
    for (const { hunk, lines } of blocks.flatMap(({ pieces }) => pieces)) {
      for (const shown of lines) {
        near = Math.max(shown.newLine ?? hunk?.line ?? near, 1);
        const removed = shown.kind === "removed" && shown.newLine === undefined;
        anchors.set(shown, { path: file.path, line: near, quote: shown.text, removed });
      }
    }
  }
  return anchors;
}

export interface PlacedComment {
  draft: Draft;
  /** Undefined if the line is no longer in the review. */
  under: PatchLine | undefined;
}

/** Puts a draft under the nearest line that has its text, and gives it that line's number. */
export function placeComment(draft: Draft, anchors: Anchors): PlacedComment {
  let placed: PlacedComment = { draft, under: undefined };
  let distance = Infinity;
  for (const [under, { path, line, quote, removed }] of anchors) {
    const alike = path === draft.path && quote === draft.quote && removed === draft.removed;
    if (!alike || Math.abs(line - draft.line) >= distance) continue;
    placed = { draft: { ...draft, line }, under };
    distance = Math.abs(line - draft.line);
  }
  return placed;
}

/**
 * Builds the comment to send. It quotes a line that is gone, because the agent cannot look that up.
 */
export function commentOf({ draft, under }: PlacedComment, typed: string): LineComment {
  const { path, line, quote, removed } = draft;
  const text = typed.trim();
  if (under && !removed) return { path, line, text };
  const about = removed ? "the removed line" : "the earlier line";
  return { path, line, text: `On ${about} “${quote.trim()}”: ${text}` };
}

/** Validates stored drafts, because storage may hold anything. */
export function draftsIn(stored: unknown): Draft[] {
  const isDraft = (value: Partial<Draft> | null): value is Draft =>
    [value?.id, value?.path, value?.quote].every((field) => typeof field === "string") &&
    typeof value?.line === "number";
  return Array.isArray(stored) ? stored.filter(isDraft) : [];
}
