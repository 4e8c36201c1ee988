// Saves a file without overwriting anyone's changes. The daemon does all merging.
import type { Text } from "@codemirror/state";
import { DaemonError, hasCode } from "@sidebench/client";
import { fromDisk, toText } from "../editor/text";
import { resultOf } from "../lib/clashes";
import { waitForRewrite } from "./backups";
import type { Conversion, OpenFile } from "./open-file";
import { authorOf, markDiskDiffers, readNow } from "./reloading";
import { settleUnansweredSave } from "./unanswered";
import { keepWrittenResults } from "./written-results";

/** `merged` means that the text was saved together with someone else's changes. */
export type SaveOutcome = "saved" | "merged" | "conflict" | "failed";

/** Each further attempt means that someone wrote again within one round trip. */
const ATTEMPTS = 5;

export function save(file: OpenFile, conversion?: Conversion): Promise<SaveOutcome> {
  return enqueueSave(file, async () => {
    if (file.state.conflict) return "conflict";
    file.set({ conversion });
    if (file.state.unanswered) await readDisk(file);
    if (!file.state.dirty && !conversion) return "saved";
    const outcome = await write(file, conversion);
    if (outcome !== "conflict") file.set({ conversion: undefined });
    if (conversion) await readNow(file, "editor::read");
    return outcome;
  });
}

/** Brings the disk's changes into the unsaved text, and writes nothing. */
export function mergeFromDisk(file: OpenFile): Promise<SaveOutcome> {
  return enqueueSave(file, async () => {
    file.set({ conversion: undefined });
    return (await mergeIn(file, await readDisk(file))) ? "merged" : "conflict";
  });
}

/** Writes the text to a file that has been deleted. */
export function recreate(file: OpenFile, conversion?: Conversion): Promise<SaveOutcome> {
  return enqueueSave(file, async () => {
    // Nothing reports a file that is back in an ignored folder.
    await readNow(file, "editor::read");
    const { path, format, disk, conflict } = file.state;
    if (disk?.kind !== "deleted") return "failed";
    if (conflict) keepWrittenResults(file, conflict);
    const { text } = file;
    file.set({ conflict: null });
    // Unlike `editor::create`, a save gives the file the mode that it had.
    const { version } = await file.api.call("editor::save", {
      path,
      content: text.toString(),
      only_if_missing: true,
      encoding: format?.encoding,
      line_ending: format?.line_ending === "crlf" ? "crlf" : undefined,
      ...conversion,
    });
    file.set({ base: { version, text }, disk: null });
    await readNow(file, "editor::open");
    return "saved";
  });
}

/**
 * Saves the merge with the user's choices. If the disk has changed again, that merges too. A
 * conversion waits until every clash has a choice.
 */
export async function saveChoices(file: OpenFile, conversion?: Conversion): Promise<SaveOutcome> {
  if (conversion) file.set({ conversion: { ...file.state.conversion, ...conversion } });
  const { conflict } = file.state;
  const result = conflict && resultOf(conflict);
  if (!conflict || result === null) return "conflict";
  const { theirs } = conflict;
  file.rebase({ version: theirs.version, text: toText(theirs.text) }, toText(result));
  const outcome = await save(file, file.state.conversion);
  await file.enqueue(() => readNow(file, "editor::read"));
  return outcome;
}

function enqueueSave(file: OpenFile, task: () => Promise<SaveOutcome>): Promise<SaveOutcome> {
  return file.enqueue(async () => {
    file.set({ saveError: null });
    await waitForRewrite(file);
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
    const { base } = file.state;
    const sent = file.text;
    if (base.version !== null) {
      const reply = await send(file, sent, conversion);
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

/** Sends a guarded save. Its text is remembered until an answer says what became of it. */
async function send(file: OpenFile, text: Text, conversion: Conversion | undefined) {
  const { path, base, format } = file.state;
  file.set({ unanswered: text });
  try {
    const reply = await file.api.call("editor::save", {
      path,
      content: text.toString(),
      expected_version: base.version,
      merge: true,
      encoding: file.namedEncoding === format?.encoding ? file.namedEncoding : undefined,
      ...conversion,
    });
    file.namedEncoding = conversion?.encoding ?? file.namedEncoding;
    file.set({ unanswered: null });
    return reply;
  } catch (error) {
    if (!hasCode(error, "unreachable")) file.set({ unanswered: null });
    throw error;
  }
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
  await settleUnansweredSave(file, fromDisk(read.content));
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
