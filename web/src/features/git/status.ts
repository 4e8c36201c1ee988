// The repository's status, for every part of the page that shows some of it.
import { hasCode, type GitStatus } from "@sidebench/client";
import { useOperation } from "../../shared/workspace/use-operation";

export function useGitStatus(): { status: GitStatus | undefined; error: Error | null } {
  const { data, error } = useOperation("editor::git::status", {});
  return { status: hasCode(error, "not_a_repository") ? undefined : data, error };
}

export function branchLabel({ branch, head, ahead, behind }: GitStatus): string {
  const name = branch ?? `detached at ${head?.sha.slice(0, 7) ?? "nothing"}`;
  return name + (ahead > 0 ? ` ↑${ahead}` : "") + (behind > 0 ? ` ↓${behind}` : "");
}
