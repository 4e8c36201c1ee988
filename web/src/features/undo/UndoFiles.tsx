// The files in the preview of an undo: what each keeps and why, and its patch.
import {
  outcomeLabel,
  whatComesBack,
  whyLeft,
  type AffectedFile,
} from "@sidebench/client/display/undo";
import { PatchTable } from "../../shared/panes/PatchView";
import { Pager, usePage } from "../../shared/ui/Pager";
import { PathLabel } from "../../shared/ui/Text";

const FILES_AT_ONCE = 50;

export function UndoFiles({ files }: { files: AffectedFile[] }) {
  const page = usePage(files, FILES_AT_ONCE);
  const inBoth = files.some(({ applied }) => applied);
  return (
    <>
      <div key={page.index} className="patch" tabIndex={0} role="group" aria-label="What changes">
        {page.shown.map((file) => (
          <UndoFile key={`${file.applied}:${file.path}`} file={file} namesFolder={inBoth} />
        ))}
      </div>
      <Pager page={page} />
    </>
  );
}

function UndoFile({ file, namesFolder }: { file: AffectedFile; namesFolder: boolean }) {
  const outcome = outcomeLabel(file);
  const comesBack = whatComesBack(file);
  const folder = file.applied ? "in the workspace" : "in the worktree";
  return (
    <section aria-label={namesFolder ? `${file.path} ${folder}` : file.path}>
      <header className="file-header">
        <PathLabel path={file.path} />
        {file.moved_to !== null && <span className="clip">will move to {file.moved_to}</span>}
        {file.deleted && <span className="error-text">will be deleted</span>}
        {comesBack && <span className="muted">{comesBack}</span>}
        {namesFolder && <span className="muted">{folder}</span>}
      </header>
      {outcome && (
        <p className="kept-note">
          <strong>{outcome}.</strong> {whyLeft(file)}
        </p>
      )}
      {file.changed && !comesBack && (
        <PatchTable patch={file.patch} whenEmpty="There are no lines to show." />
      )}
    </section>
  );
}
