// What is shown of an agent's request for permission, and how its answers are offered.
import type { PermissionRequest } from "../index";

/** The input and paths of a request that its diffs do not already show. */
export function detailsBesideDiffs({ kind, input, paths, diffs }: PermissionRequest) {
  return {
    input: diffs.length === 0 || kind !== "edit" ? input : null,
    paths: paths.filter((path) => !diffs.some((diff) => diff.path === path)),
  };
}

/** The answers to offer besides Deny. `others` are the agent's own, such as "always allow". */
export function answersOf({ options }: PermissionRequest) {
  const allow = options.find(({ kind }) => kind === "allow_once");
  const deny = options.find(({ kind }) => kind === "reject_once");
  return {
    canAllow: allow !== undefined,
    others: options.filter((option) => option !== allow && option !== deny),
  };
}
