// Why a file of an apply is in conflict, the ways to settle it, and the request that they make.
import type { AppliedFile, ApplyRequest, Settlement } from "../index";

const CONFLICTS: Record<NonNullable<AppliedFile["reason"]>, string> = {
  same_lines: "The run and the workspace changed the same lines.",
  touching: "The run and the workspace changed neighbouring lines, which may not work together.",
  both_created: "The run and the workspace both created it.",
  both_moved: "The run and the workspace moved it to different places.",
  deleted_in_workspace: "The run changed it, and it was deleted in the workspace.",
  deleted_by_run: "The run deleted it, and it was changed in the workspace.",
  path_taken: "Something else in the workspace has its name.",
  read_only: "It is read-only in the workspace.",
  not_mergeable: "Both changed it, and it is binary, secret, too large or a symlink.",
  merge_attribute: "Both changed it, and its merge attribute tells git not to merge it by lines.",
  reset_by_run: "The run reset its copy, which held your uncommitted work.",
  unresolved: "The run ended in the middle of a git conflict in it. Resume the run to finish that.",
};

/** Why a file cannot be applied, as a sentence. Later releases add reasons. */
export function conflictReason(reason: string | null): string {
  const known: Partial<Record<string, string>> = CONFLICTS;
  return known[reason ?? ""] ?? "It cannot be merged with the workspace's.";
}

/** Which side's changes a whole file keeps. */
export type Keep = "both" | "workspace" | "run";

/** The user's answer to a conflict: a side, or the file's text. */
export type Decision = { keep: Keep } | { content: string };

export interface FileChoice {
  keep: Keep;
  label: string;
  consequence: string;
}

/** The ways to settle a whole file, the likeliest first. */
export function fileChoices({ reason, kind }: Pick<AppliedFile, "reason" | "kind">): FileChoice[] {
  const choices: FileChoice[] = [];
  if (reason === "touching") {
    choices.push({ keep: "both", label: "Keep both", consequence: "The file gets both changes." });
  }
  const isGone = reason === "deleted_in_workspace";
  choices.push({
    keep: "workspace",
    label: isGone ? "Keep it deleted" : "Keep my file",
    consequence: "The workspace stays as it is, and the run's change to this file is dropped.",
  });
  // The run's file has conflict markers in the one case, and no place to go in the other.
  if (reason === "unresolved" || reason === "path_taken") return choices;
  if (kind === "deleted") {
    const consequence = "The file is deleted, with your changes to it.";
    choices.push({ keep: "run", label: "Delete it", consequence });
  } else {
    const consequence = isGone
      ? "The file comes back, as the run has it."
      : "The run's file replaces yours, and your changes to it are dropped.";
    choices.push({ keep: "run", label: "Take the run's file", consequence });
  }
  return choices;
}

/** The fields of a request that applies these files as previewed, with these decisions by path. */
export function asDecided(
  files: AppliedFile[],
  decisions: Map<string, Decision>,
): Required<Pick<ApplyRequest, "expected_stamps" | "settlements" | "join">> {
  const settlements: Settlement[] = [];
  let join = false;
  for (const { path, from } of files) {
    const decision = decisions.get(path);
    if (!decision) continue;
    if ("content" in decision) {
      settlements.push({ path, content: decision.content });
    } else if (decision.keep === "both") {
      join = true;
    } else {
      // A file that the workspace keeps is not moved, so the answer lists it under its old name.
      const { keep } = decision;
      settlements.push({ path: keep === "workspace" ? (from ?? path) : path, keep });
    }
  }
  return { expected_stamps: files.map(({ stamp }) => stamp), settlements, join };
}
