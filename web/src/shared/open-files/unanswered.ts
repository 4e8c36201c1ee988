// Finds out whether a save whose answer was cut off has reached the disk.
import type { Text } from "@codemirror/state";
import { resultOf } from "../lib/clashes";
import type { OpenFile } from "./open-file";

/** If `disk` has the save, later edits start from its text, so that they do not clash with it. */
export async function settleUnansweredSave(file: OpenFile, disk: Text): Promise<void> {
  const { unanswered: sent } = file.state;
  if (!sent) return;
  if (await hasEditsOf(file, sent, disk)) {
    file.set({ base: { version: null, text: sent }, saveError: null });
  }
  file.set({ unanswered: null });
}

/** The save may have merged with someone's changes. Merging it in again then changes nothing. */
async function hasEditsOf(file: OpenFile, sent: Text, disk: Text): Promise<boolean> {
  const { base } = file.state;
  if (disk.eq(base.text)) return false;
  if (disk.eq(sent)) return true;
  const theirs = disk.toString();
  const request = { base: base.text.toString(), mine: sent.toString(), theirs };
  const { regions } = await file.api.client.call("editor::merge", request);
  return resultOf({ regions, choices: {} }) === theirs;
}
