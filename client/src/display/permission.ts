// What is shown of an agent's request for permission, and how its answers are offered.
import type { Author, PermissionRequest } from "../index";
import { authorLabel } from "./authors";
import { count } from "./words";

/** The daemon lists at most this many pairs of a file and an author. */
const MAX_ENDANGERED = 50;

export interface EndangeredFile {
  path: string;
  authors: Author[];
}

/** The input and paths of a request that its diffs do not already show. */
export function detailsBesideDiffs({ kind, input, paths, diffs }: PermissionRequest) {
  return {
    input: diffs.length === 0 || kind !== "edit" ? input : null,
    paths: paths.filter((path) => !diffs.some((diff) => diff.path === path)),
  };
}

/** The files whose uncommitted work the request would take. Authors of one name count as one. */
export function endangeredFiles({ endangers }: PermissionRequest): EndangeredFile[] {
  const files = new Map<string, Author[]>();
  for (const { path, author } of endangers) {
    const authors = files.get(path) ?? [];
    const isNamed = authors.some((other) => authorLabel(other) === authorLabel(author));
    if (!isNamed) files.set(path, [...authors, author]);
  }
  return Array.from(files, ([path, authors]) => ({ path, authors }));
}

export function endangeredWarning(request: PermissionRequest): string {
  const files = count(endangeredFiles(request).length, "file");
  const extent = request.endangers.length < MAX_ENDANGERED ? files : `at least ${files}`;
  return `This would discard, stash or stage uncommitted work that is not this run's, in ${extent}.`;
}

export function byAuthors({ authors }: EndangeredFile): string {
  return `by ${authors.map((author) => authorLabel(author)).join(", ")}`;
}

/**
 * The answers to offer besides Deny. `others` are the agent's own, such as "always allow". If the
 * request `isRisky`, Deny is to come first.
 */
export function answersOf({ options, endangers }: PermissionRequest) {
  const allow = options.find(({ kind }) => kind === "allow_once");
  const deny = options.find(({ kind }) => kind === "reject_once");
  const isRisky = endangers.length > 0;
  // An agent that is always allowed stops asking, so its next such command would go unchecked.
  const hidesAlways = isRisky && allow !== undefined;
  return {
    isRisky,
    canAllow: allow !== undefined,
    others: options
      .filter((option) => option !== allow && option !== deny)
      .filter(({ kind }) => !(hidesAlways && kind === "allow_always")),
  };
}
