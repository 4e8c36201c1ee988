// Saves a file without overwriting anyone's changes. The daemon does all merging.
import { DaemonError, hasCode, type RequestOf } from "@sidebench/client";
import { fromDisk, toText } from "../editor/text";
import { resultOf } from "../lib/clashes";
import type { OpenFile } from "./open-file";
import { authorOf, markDiskDiffers, readNow } from "./reloading";

export type Conversion = Pick<RequestOf<"editor::save">, "encoding" | "line_ending">;
/** `merged` means that the text was saved together with someone else's changes. */
export type SaveOutcome = "saved" | "merged" | "conflict" | "failed";

/** Each further attempt means that someone wrote again within one round trip. */
const ATTEMPTS = 5;

export function save(file: OpenFile, conversion?: Conversion): Promise<SaveOutcome> {
  return enqueueSave(file, async () => {
    if (file.state.conflict) return "conflict";
    if (!file.state.dirty && !conversion) return "saved";
    const outcome = await write(file, conversion);
    if (conversion) await readNow(file, "editor::read");
    return outcome;
  });
}

/** Brings the disk's changes into the unsaved text, and writes nothing. */
export function mergeFromDisk(file: OpenFile): Promise<SaveOutcome> {
  return enqueueSave(file, async () =>
    (await mergeIn(file, await readDisk(file))) ? "merged" : "conflict",
  );
}

/** Writes the text to a file that has been deleted. */
export function recreate(file: OpenFile): Promise<SaveOutcome> {
  return enqueueSave(file, async () => {
    const { path, format } = file.state;
    const { text } = file;
    const lineEnd = format?.line_ending === "crlf" ? "\r\n" : "\n";
    await file.api.call("editor::create", {
      path,
      content: text.sliceString(0, undefined, lineEnd),
    });
    file.set({ base: { version: null, text }, disk: null, conflict: null });
    await readNow(file, "editor::open");
    if (!format || format.encoding === file.state.format?.encoding) return "saved";
    return write(file, { encoding: format.encoding });
  });
}

/** Saves the merge with the user's choices. If the disk has changed again, that merges too. */
export async function saveChoices(file: OpenFile): Promise<SaveOutcome> {
  const { conflict } = file.state;
  const result = conflict && resultOf(conflict);
  if (!conflict || result === null) return "conflict";
  const { theirs } = conflict;
  file.rebase({ version: theirs.version, text: toText(theirs.text) }, toText(result));
  const outcome = await save(file);
  await file.enqueue(() => readNow(file, "editor::read"));
  return outcome;
}

function enqueueSave(file: OpenFile, task: () => Promise<SaveOutcome>): Promise<SaveOutcome> {
  return file.enqueue(async () => {
    file.set({ saveError: null });
    try {
      return await task();
    } catch (error) {
      if (hasCode(error, "deleted", "not_found")) await markDiskDiffers(file, "deleted", null);
      else file.set({ saveError: error });
      return "failed";
    }
  });
}

async function write(file: OpenFile, conversion?: Conversion): Promise<SaveOutcome> {
  for (let tries = 0; tries < ATTEMPTS; tries++) {
    const { path, base } = file.state;
    const sent = file.text;
    if (base.version !== null) {
      const reply = await file.api.call("editor::save", {
        path,
        content: sent.toString(),
        expected_version: base.version,
        merge: true,
        ...conversion,
      });
      if (reply.saved && !reply.merged) {
        file.set({ base: { version: reply.version, text: sent }, disk: null });
        return tries === 0 ? "saved" : "merged";
      }
      if (reply.saved) {
        // Whatever was typed during the save is an edit on the sent text.
        file.set({ base: { version: null, text: sent } });
        const written =
          typeof reply.content === "string"
            ? { version: reply.version, content: reply.content }
            : await readDisk(file);
        return (await mergeIn(file, written)) ? "merged" : "conflict";
      }
    }
    // A refused save may still merge cleanly here, because the daemon keeps no old versions of a
    // secret file.
    if (!(await mergeIn(file, await readDisk(file)))) return "conflict";
  }
  throw new DaemonError("busy", "The file keeps changing on disk.", "Save again.");
}

interface DiskText {
  version: string;
  content: string;
}

async function readDisk(file: OpenFile): Promise<DiskText> {
  const read = await file.api.call("editor::read", { path: file.state.path });
  if (read.truncated) {
    throw new DaemonError("too_large", "The file on disk is now too large to edit.");
  }
  return read;
}

/**
 * Moves the unsaved edits on top of `disk`. Returns false, with a conflict set, if they clash or
 * only touch.
 */
async function mergeIn(file: OpenFile, { version, content }: DiskText): Promise<boolean> {
  const theirs = { version, text: fromDisk(content) };
  while (file.state.dirty) {
    const mine = file.text;
    const { clean, regions } = await file.api.client.call("editor::merge", {
      base: file.state.base.text.toString(),
      mine: mine.toString(),
      theirs: theirs.text.toString(),
    });
    const author = clean ? null : await authorOf(file, version);
    // The user typed meanwhile, so this result lacks their newest keys.
    if (!mine.eq(file.text)) continue;
    if (clean) {
      const merged = regions.map((region) => (region.kind === "merged" ? region.text : ""));
      file.rebase(theirs, toText(merged.join("")));
    } else {
      file.set({
        disk: { kind: "changed", author },
        conflict: {
          theirs: { version, text: theirs.text.toString() },
          author,
          regions,
          choices: {},
        },
      });
    }
    return clean;
  }
  file.rebase(theirs, theirs.text);
  return true;
}
