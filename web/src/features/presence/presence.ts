// Who is at work on which file, reduced to what the tree and the tabs show.
import type { FilePresence, PresentAuthor } from "@sidebench/client";
import { ancestorsOf } from "../../shared/lib/paths";

export type Presence = ReadonlyMap<string, PresentAuthor[]>;

const ORDER: PresentAuthor["state"][] = ["writing", "unsaved", "reading"];

function byState(a: PresentAuthor, b: PresentAuthor): number {
  return ORDER.indexOf(a.state) - ORDER.indexOf(b.state);
}

/** Replaces the authors of these files. The other files keep their very arrays. */
export function withFiles(before: Presence, files: FilePresence[]): Presence {
  const now = new Map(before);
  for (const { path, authors } of files) {
    const shown = authors
      // The person knows which tabs they have open.
      .filter(({ kind, state }) => kind !== "person" || state !== "reading")
      .sort(byState);
    if (shown.length > 0) now.set(path, shown);
    else now.delete(path);
  }
  return now;
}

/** The daemon does not say whose unsaved text it means, and this window's has a mark already. */
export function withoutOwn(authors: PresentAuthor[], isUnsavedHere: boolean): PresentAuthor[] {
  return isUnsavedHere ? authors.filter(({ state }) => state !== "unsaved") : authors;
}

/** Everyone beneath each folder, once each, in the state that matters most. */
export function byFolder(presence: Presence, unsavedHere: ReadonlySet<string>): Presence {
  const folders = new Map<string, PresentAuthor[]>();
  for (const [path, authors] of presence) {
    const others = withoutOwn(authors, unsavedHere.has(path));
    for (const folder of ancestorsOf(path)) {
      const all = [...(folders.get(folder) ?? []), ...others].sort(byState);
      folders.set(folder, all.filter(isFirstOfAuthor));
    }
  }
  return folders;
}

function isFirstOfAuthor(author: PresentAuthor, index: number, all: PresentAuthor[]): boolean {
  return all.findIndex(({ run_id }) => run_id === author.run_id) === index;
}

export function describe(
  { name, state }: PresentAuthor,
  title: string | undefined,
  where: "file" | "folder",
): string {
  if (state === "unsaved") {
    return `You have unsaved text in this ${where}, in another editor or window`;
  }
  const task = title === undefined || title === name ? "" : `: ${title}`;
  return `${name} is ${state} ${where === "file" ? "this file" : "in this folder"}${task}`;
}
