// One file at an earlier point: its patch from then to now, or its text as it was.
import { hasCode, type FileDiff } from "@sidebench/client";
import { whyNoLines } from "@sidebench/client/display/omissions";
import { explain } from "@sidebench/client/display/words";
import { useText } from "../../shared/editor/use-text";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { PatchTable } from "../../shared/panes/PatchView";
import { TextViewer } from "../../shared/panes/TextViewer";
import type { PastPoint } from "../../shared/tabs/tab-kinds";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useOperation } from "../../shared/workspace/use-operation";
import { rewindTo } from "./past";

const VIEWS = { since: "Changes since", then: "As it was" };
export type PastView = keyof typeof VIEWS;

interface Props {
  file: FileDiff;
  point: PastPoint;
  view: PastView;
  onView: (view: PastView) => void;
}

export function PastFile({ file, point, view, onView }: Props) {
  const { path, kind, from, patch } = file;
  return (
    <>
      <PaneHeader path={path} note={from ? `was ${from} then` : `${kind} since`}>
        <SegmentedControl label="What to show" options={VIEWS} value={view} onChange={onView} />
        {point.path === undefined && (
          <button className="button" onClick={() => rewindTo({ ...point, path })}>
            Rewind this file…
          </button>
        )}
        {kind !== "deleted" && <OpenFileButton path={path} />}
      </PaneHeader>
      {view === "then" ? (
        <TextThen file={file} changeId={point.changeId} />
      ) : (
        <div className="patch" tabIndex={0}>
          <PatchTable patch={patch} whenEmpty={whyNoLines(file) ?? "No line has changed."} />
        </div>
      )}
    </>
  );
}

function TextThen({ file, changeId }: { file: FileDiff; changeId: number }) {
  const path = file.from ?? file.path;
  const existed = file.kind !== "created";
  const isLost = file.kept !== null && file.kept.state !== "kept";
  const hasText = !["secret", "folder", "repository"].includes(file.omitted ?? "");
  const isReadable = existed && hasText && !isLost;
  const request = { path, before_change_id: changeId };
  const { data, error } = useOperation("journal::read_at", request, { enabled: isReadable });
  const text = useText(data?.content);
  if (!existed) return <p className="empty">This did not exist then.</p>;
  if (!isReadable) return <p className="empty">{whyNoLines(file)}</p>;
  if (error) return <p className="empty">{whyNoText(error)}</p>;
  return text && <TextViewer path={path} text={text} line={undefined} onLine={() => {}} />;
}

function whyNoText(error: Error): string {
  if (hasCode(error, "binary_file")) {
    return "This was a binary file, so it cannot be shown as text.";
  }
  return hasCode(error, "too_large") ? "This file was too large to show." : explain(error);
}
