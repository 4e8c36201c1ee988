// The files of a `destroyed` item, each with what a restore would do for it.
import type { AttentionItem, UndoneFile } from "@sidebench/client";
import { ABOUT_DESTROYED, filesHeading } from "@sidebench/client/display/attention";
import { keptLabel } from "@sidebench/client/display/kept";
import { outcomeLabel, whyLeft } from "@sidebench/client/display/undo";
import { readable } from "@sidebench/client/display/words";
import { restoreFilesPlan } from "../undo/actions";
import { useDryRun } from "../undo/use-preview";

export function DestroyedFiles({ item, changeId }: { item: AttentionItem; changeId: number }) {
  const files = useDryRun(restoreFilesPlan(changeId)).data?.files;
  return (
    <>
      <p className="muted">{ABOUT_DESTROYED}</p>
      <h3>{filesHeading(item)}</h3>
      <ul className="noted-files" aria-label="Files">
        {item.paths.map((path) => (
          <li key={path}>
            <strong>{readable(path)}</strong>{" "}
            <Prospect file={files?.find((file) => file.path === path)} />
          </li>
        ))}
      </ul>
    </>
  );
}

function Prospect({ file }: { file: UndoneFile | undefined }) {
  if (!file) return null;
  const outcome = outcomeLabel(file);
  if (outcome) {
    return (
      <span className="warning-text">
        {outcome}. {whyLeft(file)}
      </span>
    );
  }
  return <span className="muted">{file.kept ? keptLabel(file.kept) : "kept"}</span>;
}
