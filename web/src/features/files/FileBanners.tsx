// Banners that say why a file's text is not on disk, and what the user can do about it.
import { hasCode } from "@sidebench/client";
import { shortTime } from "@sidebench/client/display/words";
import { useStore } from "zustand";
import { AuthorName } from "../../shared/authors/AuthorName";
import type { Conversion, Draft, OpenFile } from "../../shared/open-files/open-file";
import { reload } from "../../shared/open-files/reloading";
import { mergeFromDisk, recreate } from "../../shared/open-files/saving";
import { Banner } from "../../shared/ui/Banner";
import { ask } from "../../shared/ui/Dialogs";
import { Explanation } from "../../shared/ui/Explanation";
import { reportFailure, toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { discardEdits, saveFile } from "./actions";

export function FileBanners({ file }: { file: OpenFile }) {
  const { format, readError, saveError, draftNotStored, otherDrafts } = useStore(file.store);
  return (
    <>
      <DiskBanner file={file} />
      {saveError !== null && <SaveFailed file={file} error={saveError} />}
      {readError !== null && (
        <Banner tone="error">
          This file can no longer be read. <Explanation error={readError} />
        </Banner>
      )}
      {draftNotStored && (
        <Banner tone="error" actions={{ Save: () => reportFailure(saveFile(file)) }}>
          Browser storage has no room for this file, so your newest edits would not survive a
          reload.
        </Banner>
      )}
      {otherDrafts.map((draft) => (
        <OtherDraft key={draft.key} file={file} draft={draft} />
      ))}
      {format?.truncated && (
        <Banner tone="info">
          This file is over <code>max_file_bytes</code>. Only its beginning is shown, and it cannot
          be edited.
        </Banner>
      )}
      {format?.read_only && <Banner tone="info">This file is read-only.</Banner>}
    </>
  );
}

function DiskBanner({ file }: { file: OpenFile }) {
  const { tabs } = useWorkspace();
  const { disk, dirty, conflict, format } = useStore(file.store);
  if (!disk || conflict) return null;
  const who = disk.author ? <AuthorName author={disk.author} /> : "Something";

  if (disk.kind === "deleted") {
    const whole = dirty || !format?.truncated;
    const actions = { "Recreate the file": () => reportFailure(recreate(file)) };
    return (
      <Banner tone="warning" actions={whole ? actions : {}}>
        {who} deleted this file.{" "}
        {dirty ? "Your unsaved text is kept here." : "This is its last text."}
      </Banner>
    );
  }
  const actions = {
    "See the change": () => tabs.show({ kind: "incoming", file }),
    "Merge now": () => reportFailure(mergeFromDisk(file)),
    "Discard mine": () => reportFailure(discardEdits(file)),
  };
  return (
    <Banner tone="warning" actions={actions}>
      {who} changed this file{" "}
      {disk.author?.kind === "person" ? "outside this tab" : "while you were editing"}. Saving
      merges both.
    </Banner>
  );
}

function SaveFailed({ file, error }: { file: OpenFile; error: unknown }) {
  const { conversion, format, disk, unanswered } = useStore(file.store);
  const write = disk?.kind === "deleted" ? recreate : saveFile;
  const saveWith = (wanted: Conversion | undefined) => () => reportFailure(write(file, wanted));
  const actions: Record<string, () => void> = {};
  if (hasCode(error, "unencodable")) {
    // Any file that is not UTF-8 reads as Windows-1252, which is a guess until the user names it.
    if (format?.encoding === "windows-1252" && !conversion?.encoding && !file.namedEncoding) {
      actions["Save as Windows-1252"] = saveWith({ ...conversion, encoding: "windows-1252" });
    }
    actions["Save as UTF-8"] = saveWith({ ...conversion, encoding: "utf-8" });
  } else {
    actions["Try again"] = saveWith(conversion);
  }
  actions["Copy my text"] = () =>
    reportFailure(navigator.clipboard.writeText(file.text.toString()).then(() => toast("Copied.")));
  return (
    <Banner tone="error" actions={actions}>
      {unanswered ? "This may not be saved." : "Not saved."} <Explanation error={error} />
    </Banner>
  );
}

function OtherDraft({ file, draft }: { file: OpenFile; draft: Draft }) {
  const { drafts } = useWorkspace();
  const dirty = useStore(file.store, (state) => state.dirty);
  const removeBanner = () =>
    file.set({ otherDrafts: file.state.otherDrafts.filter((other) => other !== draft) });

  async function restore() {
    await file.enqueue(() => {
      if (!file.state.dirty) {
        drafts.restore(file, draft);
        removeBanner();
      }
      return Promise.resolve();
    });
    await reload(file);
  }

  async function discard() {
    const title = "Discard the other unsaved text?";
    const detail = "It is not kept anywhere else.";
    if (!(await ask({ title, detail, choices: ["Discard"], danger: "Discard" }))) return;
    drafts.discard(draft.key);
    removeBanner();
  }

  const actions = {
    ...(dirty ? {} : { "Restore it": () => reportFailure(restore()) }),
    "Discard it": () => reportFailure(discard()),
  };
  return (
    <Banner tone="info" actions={actions}>
      A closed browser tab left other unsaved text for this file (
      {shortTime(new Date(draft.writtenAt).toISOString())}).
      {dirty && " Save this text first, then restore that one."}
    </Banner>
  );
}
