// Reloads an open file when the disk changes. A file with unsaved text is only marked as changed.
import { hasCode, type Author, type Change, type FileText } from "@sidebench/client";
import { editsBetween, fromDisk } from "../editor/text";
import { baseName, isWithin } from "../lib/paths";
import { toast } from "../ui/Toasts";
import { whereabouts } from "./missed-moves";
import type { OpenFile } from "./open-file";
import { settleUnansweredSave } from "./unanswered";
import { hasWrittenResults, keepWrittenResults } from "./written-results";

/** Reloads that have not started yet. A burst of changes needs only one. */
const queuedReloads = new WeakMap<OpenFile, Promise<void>>();

export function reloadIfAffected(file: OpenFile, change: Change): void {
  const { path, format } = file.state;
  const touched = change.from ? [change.path, change.from] : [change.path];
  const names = format?.target ? [path, format.target] : [path];
  if (!names.some((name) => touched.some((changed) => isWithin(name, changed)))) return;
  file.lastChange = change;
  if (file.readRequested) void reload(file);
}

/** Looks up who changed the file again, because an author can be corrected after the write. */
export function refreshAuthor(file: OpenFile): Promise<void> {
  file.lastChange = null;
  // This is queued, because a read or a save in progress may still set the earlier author.
  return file.enqueue(async () => {
    const version = file.state.conflict?.theirs.version;
    const author = version === undefined ? null : await authorOf(file, version);
    const { conflict, disk } = file.state;
    if (conflict && author) file.set({ conflict: { ...conflict, author } });
    if (disk) await readNow(file, "editor::read");
  });
}

export function reload(file: OpenFile): Promise<void> {
  let pending = queuedReloads.get(file);
  if (!pending) {
    pending = file.enqueue(() => {
      queuedReloads.delete(file);
      return readNow(file, "editor::read");
    });
    queuedReloads.set(file, pending);
  }
  return pending;
}

/** Reads the file and compares it with the base. Call it only from a task of `file.enqueue`. */
export async function readNow(file: OpenFile, how: "editor::read" | "editor::open"): Promise<void> {
  file.readRequested = true;
  const { path } = file.state;
  try {
    await applyRead(file, await file.api.call(how, { path }));
  } catch (error) {
    // The file moved meanwhile, and the move has asked for another read.
    if (path !== file.state.path) return;
    if (hasCode(error, "not_found") && file.state.editor) {
      if (file.state.dirty) await followMissedMove(file);
      if (path === file.state.path) await markDiskDiffers(file, "deleted", null);
    }
    // A lost connection is no read error: the status bar shows it, and reconnecting reads again.
    else if (!(hasCode(error, "unreachable") && file.state.editor)) {
      file.set({ readError: error });
    }
  }
}

async function followMissedMove(file: OpenFile): Promise<void> {
  const { path } = file.state;
  const now = await whereabouts(file.api, path).catch(() => path);
  if (now !== path && path === file.state.path) file.followMove(path, now);
}

async function applyRead(file: OpenFile, read: FileText): Promise<void> {
  const { content, version, encoding, line_ending, language, read_only, target, truncated } = read;
  const format = { encoding, line_ending, language, read_only, target, truncated };
  file.set({ format, readError: null });
  const text = fromDisk(content);
  file.lastRead = text;
  await settleUnansweredSave(file, text);
  const { base, dirty, editor, conflict, path } = file.state;

  if (editor && (version === base.version || text.eq(base.text))) {
    file.set({ base: { version, text: base.text }, disk: null, conflict: null });
  } else if (!dirty || text.eq(file.text)) {
    file.rebase({ version, text }, text);
    file.set({ saveError: null });
  } else {
    return markDiskDiffers(file, "changed", version);
  }
  if (conflict && hasWrittenResults(conflict)) {
    keepWrittenResults(file, conflict);
    toast(`The conflict in ${baseName(path)} is gone. The result that you wrote is in your text.`);
  }
}

export async function markDiskDiffers(
  file: OpenFile,
  kind: "changed" | "deleted",
  version: string | null,
): Promise<void> {
  const author = await authorOf(file, version);
  file.set({ disk: { kind, author } });
}

/** Who gave the file this version (null: who deleted it), if the journal knows. */
export async function authorOf(file: OpenFile, version: string | null): Promise<Author | null> {
  const change = await changeTo(file, version);
  if (!change) return null;
  const { path, author, repaired_change_id: staleId } = change;
  if (staleId === null) return author;
  // A repair only puts lines back, so the author is that of the write that it repaired.
  const request = { path, before: staleId + 1, limit: 1 };
  const log = await file.api.call("journal::log", request).catch(() => null);
  return log?.changes.find(({ id }) => id === staleId)?.author ?? author;
}

async function changeTo(file: OpenFile, version: string | null): Promise<Change | undefined> {
  const matches = (change: Change) => (change.version ?? null) === version;
  if (file.lastChange && matches(file.lastChange)) return file.lastChange;
  const path = file.state.format?.target ?? file.state.path;
  const recent = await file.api.call("editor::changes", {}).catch(() => null);
  return recent?.changes.find((change) => change.path === path && matches(change));
}

/** Drops the unsaved edits in favour of the disk. Undo brings them back. */
export function revert(file: OpenFile): Promise<void> {
  file.set({ conflict: null, saveError: null });
  file.dispatch({ changes: editsBetween(file.text, file.state.base.text), userEvent: "revert" });
  return reload(file);
}
