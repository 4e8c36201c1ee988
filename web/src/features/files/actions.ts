// Opens and saves files and discards their edits, with the confirmations and notices for that.
import { baseName } from "../../shared/lib/paths";
import type { Conversion, OpenFile } from "../../shared/open-files/open-file";
import { revert } from "../../shared/open-files/reloading";
import { save, saveChoices } from "../../shared/open-files/saving";
import { hasWrittenResults, keepWrittenResults } from "../../shared/open-files/written-results";
import type { Tabs } from "../../shared/tabs/tabs";
import { ask } from "../../shared/ui/Dialogs";
import { toast } from "../../shared/ui/Toasts";
import { isMarkdown } from "./formats";

/** Opens the file that a link names: at its line, or with the preview at its section. */
export async function openLinked(tabs: Tabs, path: string, line?: number, section?: string) {
  await tabs.open(path, { place: line === undefined ? undefined : { line } });
  if (section && isMarkdown(path)) tabs.fileTab(path)?.file.set({ previewing: true, section });
}

/** Returns whether the text is now on disk. If not, the file's own tab says why. */
export async function saveFile(file: OpenFile, conversion?: Conversion): Promise<boolean> {
  const { conflict, disk, path } = file.state;
  const outcome = await (conflict ? saveChoices(file, conversion) : save(file, conversion));
  if (outcome === "merged") {
    const whose =
      disk?.author?.kind === "run" ? `${disk.author.name}’s changes` : "the changes on disk";
    toast(`Saved ${baseName(path)}, merged with ${whose}.`);
  }
  return outcome === "saved" || outcome === "merged";
}

export async function saveAll(tabs: Tabs): Promise<void> {
  const unsaved = tabs.files.filter((file) => file.state.dirty);
  const saved = await Promise.all(unsaved.map((file) => saveFile(file)));
  const stuck = unsaved[saved.indexOf(false)];
  if (stuck) tabs.activate(tabs.fileTab(stuck.state.path));
}

export async function discardEdits(file: OpenFile): Promise<void> {
  const answer = await ask({
    title: `Discard your unsaved edits to ${baseName(file.state.path)}?`,
    detail: "The tab will show the file as it is on disk.",
    choices: ["Discard"],
    danger: "Discard",
  });
  if (answer) await revert(file);
}

/** Leaves a conflict for later. A result that the user has typed is dropped only if they say so. */
export async function leaveConflict(file: OpenFile): Promise<void> {
  const { conflict } = file.state;
  if (conflict && hasWrittenResults(conflict)) {
    const answer = await ask({
      title: "Keep the result that you wrote?",
      detail: "It takes the place of your side of the clash. Nothing is saved yet.",
      choices: ["Put it in my text", "Discard it"],
      danger: "Discard it",
    });
    // The conflict may have ended by itself while the question was open.
    if (answer === null || !file.state.conflict) return;
    if (answer === "Put it in my text") keepWrittenResults(file, conflict);
  }
  file.set({ conflict: null, conversion: undefined });
}
