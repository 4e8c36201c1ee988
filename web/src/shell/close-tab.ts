// Closes a tab at the user's request, and asks first if it has unsaved text.
import { saveFile } from "../features/files/actions";
import { baseName } from "../shared/lib/paths";
import { recreate } from "../shared/open-files/saving";
import { BLANK } from "../shared/tabs/editor-frame";
import type { Tab } from "../shared/tabs/tab-kinds";
import type { Tabs } from "../shared/tabs/tabs";
import { ask } from "../shared/ui/Dialogs";

export async function closeTab(tabs: Tabs, tab: Tab): Promise<void> {
  // The frame navigates away first, so that VS Code can ask about unsaved text. The tab closes
  // after that.
  if (tab.kind === "embedded" && tab.frame.navigation) {
    return tabs.update({ ...tab, frame: { ...tab.frame, navigation: { url: BLANK } } });
  }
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
