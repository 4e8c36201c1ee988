// How git's file states are shown.
import type { GitEntry } from "@sidebench/client";
import { ancestorsOf } from "../../shared/lib/paths";

export type GitState = GitEntry["worktree"];

export const STATE_LETTERS: Record<GitState, string> = {
  modified: "M",
  added: "A",
  deleted: "D",
  renamed: "R",
  copied: "C",
  untracked: "U",
  conflicted: "!",
  unchanged: "",
};

/** One state for each changed file, and for each folder above one. */
export function statesByPath(entries: GitEntry[]): Map<string, GitState> {
  const states = new Map<string, GitState>();
  for (const { path, index, worktree } of entries) {
    const state = worktree === "unchanged" || index === "added" ? index : worktree;
    states.set(path, state);
    for (const folder of ancestorsOf(path)) {
      const known = states.get(folder);
      const own = state === "deleted" ? "modified" : state;
      if (known === "conflicted" || own === "conflicted") states.set(folder, "conflicted");
      else states.set(folder, known === undefined || known === own ? own : "modified");
    }
  }
  return states;
}

/** A file with staged and unstaged changes is in both lists. */
export function splitByStage(entries: GitEntry[]): { staged: GitEntry[]; unstaged: GitEntry[] } {
  return {
    staged: entries.filter(({ staged, worktree }) => staged && worktree !== "conflicted"),
    unstaged: entries.filter(({ worktree }) => worktree !== "unchanged"),
  };
}
