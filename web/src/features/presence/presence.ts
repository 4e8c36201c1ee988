// Who is at work on which file, reduced to what the tree and the tabs show.
import type { FilePresence, PresentAuthor } from "@sidebench/client";
import { ancestorsOf } from "../../shared/lib/paths";

export type Presence = ReadonlyMap<string, PresentAuthor[]>;

const ORDER: PresentAuthor["state"][] = ["writing", "unsaved", "reading"];

/** Replaces the authors of these files. The other files keep their very arrays. */
export function withFiles(before: Presence, files: FilePresence[]): Presence {
  const now = new Map(before);
  for (const { path, authors } of files) {
    const shown = authors
      // The person knows which tabs they have open.
      .filter(({ kind, state }) => kind !== "person" || state !== "reading")
      .sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
    if (shown.length > 0) now.set(path, shown);
    else now.delete(path);
  }
  return now;
}

/** The runs that are writing beneath each folder. */
export function writersByFolder(presence: Presence): Presence {
  const folders = new Map<string, PresentAuthor[]>();
  for (const [path, authors] of presence) {
    for (const author of authors.filter(({ state }) => state === "writing")) {
      for (const folder of ancestorsOf(path)) {
        const known = folders.get(folder) ?? [];
        if (known.every(({ run_id }) => run_id !== author.run_id)) {
          folders.set(folder, [...known, author]);
        }
      }
    }
  }
  return folders;
}

export function describe(
  { name, state }: PresentAuthor,
  title: string | undefined,
  where: "file" | "folder",
): string {
  if (state === "unsaved") return "You have unsaved text in another editor";
  const task = title === undefined || title === name ? "" : `: ${title}`;
  return `${name} is ${state} ${where === "file" ? "this file" : "in this folder"}${task}`;
}
