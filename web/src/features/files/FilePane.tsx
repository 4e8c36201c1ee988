// A file's tab: its header, its banners and its editor.
import { hasCode } from "@sidebench/client";
import { BookOpen, CodeXml, FileDiff, History } from "lucide-react";
import { lazy, Suspense, type ReactNode } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { withShortcut } from "../../shared/lib/shortcuts";
import type { OpenFile } from "../../shared/open-files/open-file";
import { Explanation } from "../../shared/ui/Explanation";
import { IconButton } from "../../shared/ui/IconButton";
import { pointBelow } from "../../shared/ui/Menus";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useGitStatus } from "../git/status";
import { showEditorMenu } from "../ide/actions";
import { targetOfFile } from "../ide/commands";
import { showHistory } from "../journal/actions";
import { LineAuthor } from "../journal/LineAuthor";
import { ConflictView } from "./ConflictView";
import { Editor } from "./Editor";
import { FileBanners } from "./FileBanners";
import { isMarkdown } from "./formats";

const MarkdownPreview = lazy(() => import("./MarkdownPreview"));

/** `buttons` are those of later features, for the header. */
export function FilePane({ file, buttons }: { file: OpenFile; buttons: ReactNode }) {
  const workspace = useWorkspace();
  const { tabs } = workspace;
  const inRepository = useGitStatus().status !== undefined;
  const { path, loaded, conflict, readError, previewing, target } = useStore(
    file.store,
    useShallow(({ path, editor, conflict, readError, previewing, format }) => {
      return {
        path,
        loaded: editor !== null,
        conflict,
        readError,
        previewing,
        target: format?.target,
      };
    }),
  );

  return (
    <>
      <PaneHeader path={path} note={target ? `links to ${target}` : undefined}>
        <LineAuthor file={file} />
        {loaded && !conflict && buttons}
        {isMarkdown(path) && (
          <IconButton
            icon={BookOpen}
            label="Preview"
            title={withShortcut("Preview", "preview")}
            aria-pressed={previewing}
            onClick={() => file.set({ previewing: !previewing })}
          />
        )}
        <IconButton
          icon={History}
          label="History"
          title={withShortcut("History", "history")}
          onClick={() => showHistory(tabs, file)}
        />
        {inRepository && (
          <IconButton
            icon={FileDiff}
            label="Diff against HEAD"
            title={withShortcut("Diff against HEAD", "diff")}
            onClick={() => tabs.show({ kind: "diff", path: target ?? path, scope: "head" })}
          />
        )}
        <IconButton
          icon={CodeXml}
          label="Open this file in…"
          aria-haspopup="menu"
          onClick={(event) =>
            reportFailure(showEditorMenu(workspace, targetOfFile(file), pointBelow(event)))
          }
        />
      </PaneHeader>
      {loaded && <FileBanners file={file} />}
      {conflict && <ConflictView file={file} conflict={conflict} />}
      {loaded && !conflict && (
        <div className="split">
          <Editor file={file} />
          <Suspense>{previewing && isMarkdown(path) && <MarkdownPreview file={file} />}</Suspense>
        </div>
      )}
      {!loaded && readError !== null && (
        <p className="empty" role="alert">
          {hasCode(readError, "binary_file") ? (
            "This is a binary file, so it cannot be shown as text."
          ) : (
            <Explanation error={readError} />
          )}
        </p>
      )}
    </>
  );
}
