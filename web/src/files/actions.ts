// What the person does to an open file, with the questions and notices that go with it.
import { BLANK } from "../ide/frame";
import { baseName } from "../lib/paths";
import type { Tab, Tabs } from "../tabs/tabs";
import { ask } from "../ui/Dialogs";
import { toast } from "../ui/Toasts";
import type { OpenFile } from "./open-file";
import { revert } from "./reloading";
import { recreate, save, saveChoices, type Conversion } from "./saving";

/** Returns whether the text is now on disk. If not, the file's own tab says why. */
export async function saveFile(file: OpenFile, conversion?: Conversion): Promise<boolean> {
  const { conflict, disk, path } = file.state;
  const outcome = await (conflict ? saveChoices(file) : save(file, conversion));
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

export async function closeTab(tabs: Tabs, tab: Tab): Promise<void> {
  // Its editor gets to ask about unsaved text, and the tab closes when the frame has left.
  if (tab.kind === "embedded" && tab.frame.visit)
    return tabs.revise({ ...tab, frame: { ...tab.frame, visit: { url: BLANK } } });
  if (tab.kind === "file" && tab.file.state.dirty) {
    const { file } = tab;
    const answer = await ask({
      title: `Save your edits to ${baseName(file.state.path)}?`,
      detail: "They are lost if you close the tab without saving.",
      choices: ["Save", "Don’t save"],
      danger: "Don’t save",
    });
    if (answer === null) return;
    if (answer === "Save") {
      await (file.state.disk?.kind === "deleted" ? recreate(file) : saveFile(file));
      if (file.state.dirty) return tabs.activate(tab);
    }
  }
  await tabs.close(tab);
}
